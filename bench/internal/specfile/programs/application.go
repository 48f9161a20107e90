package programs

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// MaxScenarios is how many scenarios a suite may have, and so how many routes an application may.
const MaxScenarios = 500

// maxSteps also limits versions, and the captures of a step.
const maxSteps = 100

var (
	applicationBlock = blockType[application]{"application", (*parser).application}

	applicationSchema = specfile.Schema{
		Optional: []string{"data", "networks", "headers", "prefix"},
		Single:   []string{"ready", "mock"},
		Repeated: []string{"version"},
		Named:    []string{"step", "route"},
	}
	callSettings = []string{"method", "path", "headers", "body"}
	callSchema   = specfile.Schema{Optional: callSettings}
	readySchema  = specfile.Schema{Optional: append([]string{"timeout"}, callSettings...)}
	probeSchema  = specfile.Schema{Optional: []string{"command", "service", "timeout", "header", "json", "pattern"}, Single: []string{"request"}}
	stepSchema   = specfile.Schema{
		Optional: []string{"command", "service", "timeout", "tolerate", "require"},
		Single:   []string{"request"},
		Named:    []string{"capture"},
	}
	captureSchema     = specfile.Schema{Optional: []string{"cookie", "header", "json", "pattern"}}
	routeSchema       = specfile.Schema{Optional: append([]string{"skip"}, callSettings...), Single: []string{"expect"}}
	routeExpectSchema = specfile.Schema{Optional: []string{"status", "contains", "json_length", "json_field"}}

	captureName = regexp.MustCompile(`^[a-zA-Z_][\w-]{0,99}$`)
)

// An application is a parsed application block.
type application struct {
	specfile.Body
	ready           specfile.Body
	versions, steps []step
	routes          []route
	mock            *mock
}

// A step is a parsed step or version block.
type step struct {
	specfile.Body
	request  specfile.Body
	captures []specfile.Body
}

type route struct {
	specfile.Body
	expect specfile.Body
}

func (p *parser) application(b *hcl.Block) application {
	a := application{Body: p.open(b, applicationSchema)}
	a.ready = p.open(a.First("ready"), readySchema)
	for _, b := range a.Distinct("version", maxSteps, &p.Log) {
		version := p.step(b, probeSchema)
		version.Name = "version"
		p.addCapture(&version, version.Body, "header, json and pattern")
		a.versions = append(a.versions, version)
	}
	for _, b := range a.Distinct("step", maxSteps, &p.Log) {
		a.steps = append(a.steps, p.setUpStep(b))
	}
	for _, b := range a.Distinct("route", MaxScenarios, &p.Log) {
		own := p.open(b, routeSchema)
		a.routes = append(a.routes, route{own, p.open(own.First("expect"), routeExpectSchema)})
	}
	if a.Has("mock") {
		a.mock = p.mock(a.First("mock"))
	}
	// What each can refer to depends on its place, so setting checks their names.
	p.exprs = nil
	return a
}

func (p *parser) step(b *hcl.Block, s specfile.Schema) step {
	own := p.open(b, s)
	parsed := step{Body: own, request: p.open(own.First("request"), callSchema)}
	switch {
	case own.Has("command") == own.Has("request"):
		p.Errorf(b.DefRange, "A %s block needs exactly one of command and request", b.Type)
	case own.Has("service") && own.Has("request"):
		p.Errorf(own.Expr("service").Range(), "service is only for a command, since a request always goes to the target. Remove it")
	}
	return parsed
}

func (p *parser) setUpStep(b *hcl.Block) step {
	parsed := p.step(b, stepSchema)
	for _, broken := range problem.OfName(parsed.Name) {
		p.Errorf(b.LabelRanges[0], "A step's name %s", broken.Message)
	}
	for _, b := range parsed.Distinct("capture", maxSteps, &p.Log) {
		capture := p.open(b, captureSchema)
		if !captureName.MatchString(capture.Name) {
			p.Errorf(b.LabelRanges[0], "A capture's name must be letters, digits, hyphens and underscores, so that it can be used as captured.NAME")
		}
		p.addCapture(&parsed, capture, "cookie, header, json and pattern")
	}
	return parsed
}

func (p *parser) addCapture(to *step, c specfile.Body, allowed string) {
	switch {
	case problem.Count(c.Has("cookie"), c.Has("header"), c.Has("json"), c.Has("pattern")) != 1:
		p.Errorf(c.Where, "This block needs exactly one of %s", allowed)
	case !to.Has("request") && (c.Has("cookie") || c.Has("header")):
		p.Errorf(c.Where, "A command has no cookies or headers. Read its output with json or pattern")
	}
	to.captures = append(to.captures, c)
}

// checkRoutes checks a target's routes against the scenarios of every suite, and reports whether it has a mock.
func checkRoutes(target specfile.Block) (hasMock bool) {
	a := new(parser).application(target.First("application")) // decoding repeats the parser's errors
	for _, r := range a.routes {
		if !target.Scenarios[r.Name] && !target.Stopped() {
			target.Errorf(r.Where, "No suite has a scenario %q to route. %s", r.Name, problem.ChoicesIn(r.Name, target.Scenarios))
		}
	}
	return a.mock != nil
}

// NeedsHost names something in an application block that only works on the target's own machine, or returns "".
func (p Program) NeedsHost() string {
	if p.Source == "" {
		return ""
	}
	a, _, _ := applicationBlock.read(p)
	for _, name := range []string{"data", "networks", "mock"} {
		if a.Has(name) {
			return name
		}
	}
	if slices.ContainsFunc(slices.Concat(a.steps, a.versions), func(s step) bool { return s.Has("command") }) {
		return "a command"
	}
	return ""
}

// DeclaresReady reports whether an application block has a ready block.
func (p Program) DeclaresReady() bool {
	a, _, _ := applicationBlock.read(p)
	return a.Has("ready")
}
