package programs

import (
	"net/http"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// Mock is an HTTP service with fixed answers, which the target can call.
type Mock struct {
	// Headers must all be in a request, or it gets Refusal.
	Headers map[string]string
	Refusal MockReply
	Routes  []MockRoute
	// Fallback answers what no route does.
	Fallback MockReply
}

// MockRoute answers one method and path, whatever the query.
type MockRoute struct {
	Method, Path string
	MockReply
}

// MockReply is a fixed answer.
type MockReply struct {
	Status  int
	Headers map[string]string
	Body    string
}

const maxMockRoutes = 1000

var (
	mockSchema      = specfile.Schema{Optional: []string{"headers"}, Single: []string{"refusal", "fallback"}, Routed: []string{"route"}}
	mockReplySchema = specfile.Schema{Optional: []string{"status", "headers", "body"}}
	mockRouteSchema = specfile.Schema{Optional: append([]string{"path"}, mockReplySchema.Optional...)}
)

type mock struct {
	specfile.Body
	refusal, fallback specfile.Body
	routes            []mockRoute
}

type mockRoute struct {
	specfile.Body
	method, path string
}

func (p *parser) mock(b *hcl.Block) *mock {
	own := p.open(b, mockSchema)
	m := &mock{Body: own, refusal: p.open(own.First("refusal"), mockReplySchema), fallback: p.open(own.First("fallback"), mockReplySchema)}
	for _, b := range own.Distinct("route", maxMockRoutes, &p.Log) {
		m.routes = append(m.routes, mockRoute{p.open(b, mockRouteSchema), b.Labels[0], b.Labels[1]})
	}
	return m
}

func (m mock) render(e *evaluation) *Mock {
	out := &Mock{
		Headers:  setting(e, m.Body, "headers", nil, asHeaders(nil)),
		Refusal:  e.mockReply(m.refusal, http.StatusForbidden),
		Fallback: e.mockReply(m.fallback, http.StatusNotFound),
	}
	var ps problem.List
	checkHeaders(&ps, out.Headers)
	e.report(m.Body, ps)

	taken := map[string]bool{}
	for _, r := range m.routes {
		// A label cannot use a variable, so path can take its place.
		if r.Has("path") {
			r.path = setting(e, r.Body, "path", "/", eval.AsString)
		}
		route := MockRoute{Method: r.method, Path: r.path, MockReply: e.mockReply(r.Body, http.StatusOK)}
		ps := Request{Method: route.Method, Path: route.Path}.Problems()
		if strings.Contains(route.Path, "?") {
			ps.Addf("path", "cannot contain a query: a route answers whatever the query is")
		}
		if taken[route.Method+" "+route.Path] {
			ps.Addf("path", "%q has a %s route already", route.Path, route.Method)
		}
		taken[route.Method+" "+route.Path] = true
		e.report(r.Body, ps)
		out.Routes = append(out.Routes, route)
	}
	return out
}

func (e *evaluation) mockReply(b specfile.Body, status int) MockReply {
	reply := MockReply{
		Status:  setting(e, b, "status", status, eval.AsInt),
		Headers: setting(e, b, "headers", nil, asHeaders(nil)),
		Body:    setting(e, b, "body", "", eval.AsString),
	}
	var ps problem.List
	ps.Between("status", float64(reply.Status), 200, 599)
	checkHeaders(&ps, reply.Headers)
	ps.Size("body", int64(len(reply.Body)), files.MaxTextSize)
	if reply.Body != "" && (reply.Status == http.StatusNoContent || reply.Status == http.StatusNotModified) {
		ps.Addf("body", "cannot go with status %d", reply.Status)
	}
	e.report(b, ps)
	return reply
}
