package programs

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/net/http/httpguts"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// Application is what a target's application block says before the target starts.
type Application struct {
	// Data is the folder that holds the fixtures, slash-separated and local to the workdir.
	Data string
	// Ready is repeated until it gets a 2xx, for at most ReadyTimeout.
	Ready        Request
	ReadyTimeout time.Duration
	// Versions are tried in order, and the first that gives a value counts. Each has one Capture.
	Versions []Step
	// Steps names the set-up steps, in order.
	Steps []string
	// Mock is nil unless the target calls another service.
	Mock *Mock
	// Networks names the container networks that the target makes for itself.
	// Those that were not there before it started are removed after it.
	Networks []string
}

// Step is a command in the target, or a request to it with the turn's cookie
// jar. It succeeds with exit status 0, or a 2xx.
type Step struct {
	Name string
	// Command is empty for a request. Service names the side service to run it in, if not the target.
	Command []string
	Service string
	Request Request
	Timeout time.Duration
	// Tolerate is a regular expression. A failure whose output or body matches it does not fail the turn.
	Tolerate string
	// Require is a regular expression that the output or body of a success must match.
	Require  string
	Captures []Capture
}

// Capture keeps a value from a step, as captured.NAME. Exactly one source is set.
type Capture struct {
	Name string
	// Cookie is a pattern, as in path.Match, for the name of a cookie in the jar.
	Cookie string
	Header string
	// JSON is a field of the output or body, as in "data.items.0.id".
	JSON string
	// Pattern is a regular expression with one group, for the output or body.
	Pattern string
}

// Session is what set-up steps have gathered so far. HCL sees captured, cookies and cookie_header.
type Session struct {
	Captured map[string]string
	// Cookies holds the jar's values as they were sent, by name.
	Cookies map[string]string
}

const (
	defaultData         = "data"
	defaultReadyTimeout = 2 * time.Minute
	defaultStepTimeout  = 2 * time.Minute
)

var (
	asHeaderName    = eval.Checked(eval.AsString, httpguts.ValidHeaderFieldName, "must be a header's name, not %q")
	asJSONField     = eval.Checked(eval.AsString, isJSONField, jsonFieldRule)
	asCookiePattern = eval.Checked(eval.AsString, func(pattern string) bool {
		_, err := path.Match(pattern, "")
		return err == nil && pattern != ""
	}, `must be a cookie's name, or a pattern such as "*_session", not %q`)
)

// RenderApplication evaluates what the application block says before the
// target starts. A target without one gets the defaults.
func (p Program) RenderApplication(s Scope) (Application, error) {
	return renderApplication(p, s, application.render)
}

// RenderStep evaluates one of Application.Steps, once those before it have run.
func (p Program) RenderStep(name string, s Scope, session Session) (Step, error) {
	return renderApplication(p, s, func(a application, e *evaluation) Step {
		i := slices.IndexFunc(a.steps, func(s step) bool { return s.Name == name })
		if i < 0 {
			e.Errorf(hcl.Range{}, "the application has no step %q", name)
			return Step{}
		}
		maps.Copy(e.ctx.Variables, session.variables())
		return a.steps[i].render(e)
	})
}

// RenderRoute evaluates how the target takes the request of a scenario or a profile, once all steps have run.
func (p Program) RenderRoute(name string, request Request, reply Reply, s Scope, session Session) (Route, error) {
	return renderApplication(p, s, func(a application, e *evaluation) Route {
		maps.Copy(e.ctx.Variables, session.variables())
		return a.renderRoute(e, name, request, reply)
	})
}

// Skips returns why the target does not run a scenario, which is known before it starts.
func (p Program) Skips(scenario string) string {
	// Validate reports what fails here, and so does RenderRoute.
	why, _ := renderApplication(p, Scope{}, func(a application, e *evaluation) string { return a.route(scenario).skip(e) })
	return why
}

func renderApplication[T any](program Program, s Scope, fill func(application, *evaluation) T) (T, error) {
	program.Source = cmp.Or(program.Source, "application {}")
	return render(applicationBlock, program, s, func(a application, e *evaluation) T {
		e.narrowToApplication()
		return fill(a, e)
	})
}

// narrowToApplication hides what only a profile gives.
func (e *evaluation) narrowToApplication() {
	e.ctx.Variables = maps.Clone(e.ctx.Variables)
	for _, name := range []string{"origins", "access_log", "tls", "profile"} {
		delete(e.ctx.Variables, name)
	}
}

func (s Session) variables() object {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(s.Cookies)) {
		pairs = append(pairs, name+"="+s.Cookies[name])
	}
	return object{
		"captured":      textObject(s.Captured),
		"cookies":       textObject(s.Cookies),
		"cookie_header": cty.StringVal(strings.Join(pairs, "; ")),
	}
}

func textObject(texts map[string]string) cty.Value {
	values := object{}
	for name, text := range texts {
		values[name] = cty.StringVal(text)
	}
	return cty.ObjectVal(values)
}

// dryRun goes through a whole turn, in which what the target will answer is unknown.
func (a application) dryRun(e *evaluation) {
	e.narrowToApplication()
	a.render(e)
	captured := object{}
	e.ctx.Variables["cookies"] = cty.UnknownVal(cty.Map(cty.String))
	e.ctx.Variables["cookie_header"] = cty.UnknownVal(cty.String)
	e.ctx.Variables["captured"] = cty.EmptyObjectVal
	for _, s := range a.steps {
		s.render(e)
		for _, capture := range s.captures {
			captured[capture.Name] = cty.UnknownVal(cty.String)
		}
		e.ctx.Variables["captured"] = cty.ObjectVal(captured)
	}
	sample := Request{Method: "GET", Path: "/"}
	a.renderRoute(e, "", sample, Reply{})
	for _, r := range a.routes {
		// The block's own settings were evaluated just now.
		application{routes: []route{r}}.renderRoute(e, r.Name, sample, Reply{})
	}
}

func (a application) render(e *evaluation) Application {
	out := Application{
		Data:         path.Clean(setting(e, a.Body, "data", defaultData, eval.AsString)),
		Networks:     setting(e, a.Body, "networks", nil, eval.AsStrings),
		Ready:        e.request(a.ready, Request{Path: "/"}),
		ReadyTimeout: setting(e, a.ready, "timeout", defaultReadyTimeout, asWait),
	}
	var ps problem.List
	if !files.IsDataPath(out.Data) {
		ps.Addf("data", `must be a folder inside workdir, such as "data", not %q`, out.Data)
	}
	for _, name := range out.Networks {
		if !plainName.MatchString(name) {
			ps.Addf("networks", "cannot contain %q, which is not a network's name", name)
		}
	}
	e.report(a.Body, ps)
	for _, version := range a.versions {
		out.Versions = append(out.Versions, version.render(e))
	}
	for _, s := range a.steps {
		out.Steps = append(out.Steps, s.Name)
	}
	if a.mock != nil {
		out.Mock = a.mock.render(e)
	}
	return out
}

func (s step) render(e *evaluation) Step {
	out := Step{
		Name:     s.Name,
		Service:  setting(e, s.Body, "service", "", eval.AsString),
		Timeout:  setting(e, s.Body, "timeout", defaultStepTimeout, asWait),
		Tolerate: setting(e, s.Body, "tolerate", "", asRegexp),
		Require:  setting(e, s.Body, "require", "", asRegexp),
	}
	if s.Has("request") {
		out.Request = e.request(s.request, Request{Path: "/"})
	} else {
		out.Command = needed(e, s.Body, "command", AsCommand)
	}
	for _, c := range s.captures {
		out.Captures = append(out.Captures, Capture{
			Name:    c.Name,
			Cookie:  needed(e, c, "cookie", asCookiePattern),
			Header:  needed(e, c, "header", asHeaderName),
			JSON:    needed(e, c, "json", asJSONField),
			Pattern: needed(e, c, "pattern", asPattern),
		})
	}
	return out
}
