package spec

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/net/http/httpguts"
)

const (
	defaultData         = "data"
	defaultReadyTimeout = 2 * time.Minute
	defaultStepTimeout  = 2 * time.Minute
)

// RenderApplication evaluates what the application block says before the
// target starts. A target without one gets the defaults.
func (t Target) RenderApplication(s Scope) (Application, error) {
	return renderApplication(t, s, application.render)
}

// RenderStep evaluates one of Application.Steps, once those before it have run.
func (t Target) RenderStep(name string, s Scope, session Session) (Step, error) {
	return renderApplication(t, s, func(a application, e *evaluation) Step {
		i := slices.IndexFunc(a.steps, func(s step) bool { return s.name == name })
		if i < 0 {
			e.diags = append(e.diags, errorAt(hcl.Range{}, "target %q has no step %q", t.Name, name))
			return Step{}
		}
		maps.Copy(e.ctx.Variables, session.variables())
		return a.steps[i].render(e)
	})
}

// RenderRoute evaluates how the target takes the request of a scenario or a profile, once all steps have run.
func (t Target) RenderRoute(name string, request Request, reply Reply, s Scope, session Session) (Route, error) {
	return renderApplication(t, s, func(a application, e *evaluation) Route {
		maps.Copy(e.ctx.Variables, session.variables())
		return a.renderRoute(e, name, request, reply)
	})
}

// Skips returns why the target does not run a scenario, which is known before it starts.
func (t Target) Skips(scenario string) string {
	// Validate reports what fails here, and so does RenderRoute.
	why, _ := renderApplication(t, Scope{}, func(a application, e *evaluation) string { return a.route(scenario).skip(e) })
	return why
}

func renderApplication[T any](t Target, s Scope, fill func(application, *evaluation) T) (T, error) {
	program := t.Application
	program.Source = cmp.Or(program.Source, "application {}")
	return render(applicationForm, program, s, func(a application, e *evaluation) T {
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

// expressions is empty, since what each can refer to depends on its place. setting checks their names.
func (application) expressions() []hcl.Expression { return nil }

// try goes through a whole turn, in which what the target will answer is unknown.
func (a application) try(e *evaluation) {
	e.narrowToApplication()
	a.render(e)
	captured := object{}
	e.ctx.Variables["cookies"] = cty.UnknownVal(cty.Map(cty.String))
	e.ctx.Variables["cookie_header"] = cty.UnknownVal(cty.String)
	e.ctx.Variables["captured"] = cty.EmptyObjectVal
	for _, s := range a.steps {
		s.render(e)
		for _, capture := range s.captures {
			captured[capture.name] = cty.UnknownVal(cty.String)
		}
		e.ctx.Variables["captured"] = cty.ObjectVal(captured)
	}
	sample := Request{Method: "GET", Path: "/"}
	a.renderRoute(e, "", sample, Reply{})
	for _, r := range a.routes {
		// The block's own settings were tried just now.
		application{routes: []route{r}}.renderRoute(e, r.name, sample, Reply{})
	}
}

// setting evaluates one attribute of a part. It returns fallback for one that
// is absent, null, wrong or, in a trial, not yet known.
func setting[T any](e *evaluation, p part, name string, fallback T, as func(cty.Value) (T, error)) T {
	expr := p.expr(name)
	if expr == nil {
		return fallback
	}
	if e.trial {
		if diags := unknownNames(expr, e.ctx); diags.HasErrors() {
			e.diags = append(e.diags, suggestAttributes(diags, e.ctx.Variables)...)
			return fallback
		}
	}
	before := len(e.diags)
	out := evaluate(e, name, expr, func(value cty.Value) (T, error) {
		if value.IsNull() || !value.IsKnown() {
			return fallback, nil
		}
		value, err := cty.Transform(value, func(_ cty.Path, item cty.Value) (cty.Value, error) {
			if !item.IsKnown() && (item.Type() == cty.String || item.Type() == cty.DynamicPseudoType) {
				return cty.StringVal("unknown"), nil
			}
			return item, nil
		})
		if err != nil || !value.IsWhollyKnown() {
			return fallback, err
		}
		return as(value)
	})
	if len(e.diags) > before {
		return fallback
	}
	return out
}

// report places each problem at the part's setting of that name, or else at the part.
func (e *evaluation) report(p part, ps problems) {
	for _, problem := range ps {
		where := p.where
		if p.has(problem.field) {
			where = p.expr(problem.field).Range()
		}
		e.diags = append(e.diags, errorAt(where, "%s %s", problem.field, problem.message))
	}
}

func (a application) render(e *evaluation) Application {
	out := Application{
		Data:         path.Clean(setting(e, a.part, "data", defaultData, asString)),
		Networks:     setting(e, a.part, "networks", nil, asStrings),
		Ready:        a.ready.call(e, Request{Path: "/"}),
		ReadyTimeout: setting(e, a.ready, "timeout", defaultReadyTimeout, asWait),
	}
	var ps problems
	if !isDataPath(out.Data) {
		ps.addf("data", `must be a folder inside workdir, such as "data", not %q`, out.Data)
	}
	for _, name := range out.Networks {
		if !plainName.MatchString(name) {
			ps.addf("networks", "cannot hold %q, which is not a network's name", name)
		}
	}
	e.report(a.part, ps)
	for _, version := range a.versions {
		out.Versions = append(out.Versions, version.render(e))
	}
	for _, s := range a.steps {
		out.Steps = append(out.Steps, s.name)
	}
	if a.mock != nil {
		out.Mock = a.mock.render(e)
	}
	return out
}

func (s step) render(e *evaluation) Step {
	out := Step{
		Name:     s.name,
		Service:  setting(e, s.part, "service", "", asString),
		Timeout:  setting(e, s.part, "timeout", defaultStepTimeout, asWait),
		Tolerate: setting(e, s.part, "tolerate", "", asRegexp),
		Require:  setting(e, s.part, "require", "", asRegexp),
	}
	if s.request != nil {
		out.Request = s.request.call(e, Request{Path: "/"})
	} else {
		out.Command = needed(e, s.part, "command", asCommand)
	}
	for _, c := range s.captures {
		out.Captures = append(out.Captures, Capture{
			Name:    c.name,
			Cookie:  needed(e, c, "cookie", asCookiePattern),
			Header:  needed(e, c, "header", asHeaderName),
			JSON:    needed(e, c, "json", asJSONField),
			Pattern: needed(e, c, "pattern", asPattern),
		})
	}
	return out
}

// needed is setting for an attribute that says what its block does, and so cannot be null.
func needed[T any](e *evaluation, p part, name string, as func(cty.Value) (T, error)) T {
	var none T
	if p.has(name) {
		value, diags := e.budget.evaluate(p.expr(name), e.ctx)
		if !diags.HasErrors() && value.IsNull() {
			e.report(p, problems{{name, "must not be null"}})
		}
	}
	return setting(e, p, name, none, as)
}

func asRegexp(value cty.Value) (string, error) {
	pattern, err := asString(value)
	if err != nil {
		return "", err
	}
	if _, err := compilePattern(pattern); err != nil {
		return "", err
	}
	return pattern, nil
}

func asCookiePattern(value cty.Value) (string, error) {
	pattern, err := asString(value)
	if _, broken := path.Match(pattern, ""); err == nil && (broken != nil || pattern == "") {
		return "", fmt.Errorf(`must be a cookie's name, or a pattern such as "*_session", not %q`, pattern)
	}
	return pattern, err
}

func asHeaderName(value cty.Value) (string, error) {
	name, err := asString(value)
	if err == nil && !httpguts.ValidHeaderFieldName(name) {
		return "", fmt.Errorf("must be a header's name, not %q", name)
	}
	return name, err
}

func asJSONField(value cty.Value) (string, error) {
	name, err := asString(value)
	if err == nil && !isJSONField(name) {
		return "", fmt.Errorf(jsonFieldRule, name)
	}
	return name, err
}
