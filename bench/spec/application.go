package spec

import (
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

var (
	applicationForm = form[application]{"application", parseApplication}

	applicationSchema = schema{
		optional: []string{"data", "networks", "headers", "prefix"},
		single:   []string{"ready", "mock"},
		repeated: []string{"version"},
		named:    []string{"step", "route"},
	}
	callSettings = []string{"method", "path", "headers", "body"}
	callSchema   = schema{optional: callSettings}
	readySchema  = schema{optional: append([]string{"timeout"}, callSettings...)}
	probeSchema  = schema{optional: []string{"command", "service", "timeout", "header", "json", "pattern"}, single: []string{"request"}}
	stepSchema   = schema{
		optional: []string{"command", "service", "timeout", "tolerate", "require"},
		single:   []string{"request"},
		named:    []string{"capture"},
	}
	captureSchema     = schema{optional: []string{"cookie", "header", "json", "pattern"}}
	routeSchema       = schema{optional: append([]string{"skip"}, callSettings...), single: []string{"expect"}}
	routeExpectSchema = schema{optional: []string{"status", "contains", "json_length", "json_field"}}
	mockSchema        = schema{optional: []string{"headers"}, single: []string{"refusal", "fallback"}, routed: []string{"route"}}
	mockReplySchema   = schema{optional: []string{"status", "headers", "body"}}
	mockRouteSchema   = schema{optional: append([]string{"path"}, mockReplySchema.optional...)}

	captureName = regexp.MustCompile(`^[a-zA-Z_][\w-]{0,99}$`)
)

// A part is the unevaluated attributes of an application block, or of a block
// in it. One that is absent is zero.
type part struct {
	settings
	name  string
	where hcl.Range
}

func (p part) has(name string) bool { return p.settings[name] != nil }

// An application is a parsed application block.
type application struct {
	part
	ready           part
	versions, steps []step
	routes          []route
	mock            *mock
}

// A step is a parsed step or version block.
type step struct {
	part
	request  *part
	captures []part
}

type route struct {
	part
	expect part
}

type mock struct {
	part
	refusal, fallback part
	routes            []mockRoute
}

type mockRoute struct {
	part
	method, path string
}

// An applicationParser gathers the problems of an application block.
type applicationParser struct{ diags hcl.Diagnostics }

func (p *applicationParser) refuse(where hcl.Range, format string, args ...any) {
	p.diags = append(p.diags, errorAt(where, format, args...))
}

func (p *applicationParser) open(b *hcl.Block, s schema) (part, *hcl.BodyContent) {
	content, diags := s.content(b)
	p.diags = append(p.diags, diags...)
	opened := part{settings: settings(content.Attributes), where: b.DefRange}
	if len(b.Labels) > 0 {
		opened.name = labelOf(b)
	}
	return opened, content
}

func (p *applicationParser) nested(content *hcl.BodyContent, kind string, s schema) part {
	var inner part
	if blocks := content.Blocks.OfType(kind); len(blocks) > 0 {
		inner, _ = p.open(blocks[0], s)
	}
	return inner
}

func parseApplication(b *hcl.Block, _ luggage, _ *budget) (application, hcl.Diagnostics) {
	p := &applicationParser{}
	own, content := p.open(b, applicationSchema)
	a := application{part: own, ready: p.nested(content, "ready", readySchema)}
	for _, b := range distinct(content, "version", maxSteps, &p.diags) {
		version, _ := p.step(b, probeSchema)
		version.name = "version"
		version.captures = []part{p.capture(version.part, version, "header, json and pattern")}
		a.versions = append(a.versions, version)
	}
	for _, b := range distinct(content, "step", maxSteps, &p.diags) {
		a.steps = append(a.steps, p.setUp(b))
	}
	for _, b := range distinct(content, "route", maxScenarios, &p.diags) {
		own, inner := p.open(b, routeSchema)
		a.routes = append(a.routes, route{own, p.nested(inner, "expect", routeExpectSchema)})
	}
	if blocks := content.Blocks.OfType("mock"); len(blocks) > 0 {
		a.mock = p.mock(blocks[0])
	}
	return a, p.diags
}

func (p *applicationParser) step(b *hcl.Block, s schema) (step, *hcl.BodyContent) {
	own, content := p.open(b, s)
	parsed := step{part: own}
	if len(content.Blocks.OfType("request")) > 0 {
		parsed.request = new(p.nested(content, "request", callSchema))
	}
	switch {
	case count(own.has("command"), parsed.request != nil) != 1:
		p.refuse(b.DefRange, "A %s block needs exactly one of command and request", b.Type)
	case own.has("service") && parsed.request != nil:
		p.refuse(own.expr("service").Range(), "service says where a command runs; a request goes to the target")
	}
	return parsed, content
}

func (p *applicationParser) setUp(b *hcl.Block) step {
	parsed, content := p.step(b, stepSchema)
	var ps problems
	ps.name(parsed.name)
	for _, problem := range ps {
		p.refuse(b.LabelRanges[0], "A step's name %s", problem.message)
	}
	for _, b := range distinct(content, "capture", maxSteps, &p.diags) {
		capture, _ := p.open(b, captureSchema)
		if !captureName.MatchString(capture.name) {
			p.refuse(b.LabelRanges[0], "A capture's name must be letters, digits, hyphens and underscores, to follow \"captured.\"")
		}
		parsed.captures = append(parsed.captures, p.capture(capture, parsed, "cookie, header, json and pattern"))
	}
	return parsed
}

func (p *applicationParser) capture(c part, of step, sources string) part {
	switch {
	case count(c.has("cookie"), c.has("header"), c.has("json"), c.has("pattern")) != 1:
		p.refuse(c.where, "This block needs exactly one of %s", sources)
	case of.request == nil && (c.has("cookie") || c.has("header")):
		p.refuse(c.where, "A command has no cookies or headers. Read its output with json or pattern")
	}
	return c
}

func (p *applicationParser) mock(b *hcl.Block) *mock {
	own, content := p.open(b, mockSchema)
	m := &mock{part: own, refusal: p.nested(content, "refusal", mockReplySchema), fallback: p.nested(content, "fallback", mockReplySchema)}
	for _, b := range distinct(content, "route", maxMockRoutes, &p.diags) {
		reply, _ := p.open(b, mockRouteSchema)
		m.routes = append(m.routes, mockRoute{reply, b.Labels[0], b.Labels[1]})
	}
	return m
}

// outlineApplication checks the routes of a target against the scenarios of
// every suite, and reports whether it has a mock.
func outlineApplication(target block) (hasMock bool) {
	declared := target.first("application")
	if declared == nil {
		return false
	}
	a, _ := parseApplication(declared, nil, nil) // decoding repeats these errors
	for _, r := range a.routes {
		if !target.scenarios[r.name] && !target.stopped() {
			target.diags = append(target.diags, errorAt(r.where, "No suite has a scenario %q to route. %s",
				r.name, choices(r.name, slices.Sorted(maps.Keys(target.scenarios)))))
		}
	}
	return a.mock != nil
}
