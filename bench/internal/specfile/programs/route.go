package programs

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// Route is a scenario as one target takes it.
type Route struct {
	// Skip, if set, is why the target does not run the scenario.
	Skip string
	// Request and Reply are the scenario's own, with what the target changes.
	Request Request
	Reply   Reply
}

// route returns the route of a scenario. It is zero if there is none.
func (a application) route(scenario string) route {
	if i := slices.IndexFunc(a.routes, func(r route) bool { return r.Name == scenario }); i >= 0 {
		return a.routes[i]
	}
	return route{}
}

func (a application) renderRoute(e *evaluation, name string, request Request, reply Reply) Route {
	r := a.route(name)
	if why := r.skip(e); why != "" {
		return Route{Skip: why}
	}
	common := Request{
		Method:  "GET",
		Path:    setting(e, a.Body, "prefix", "", asPrefix) + "/",
		Headers: setting(e, a.Body, "headers", nil, asHeaders(nil)),
	}
	if ps := common.Problems(); len(ps) > 0 {
		e.report(a.Body, ps)
		return Route{}
	}
	request.Path = strings.TrimSuffix(common.Path, "/") + request.Path
	own := map[string]*string{}
	for name, value := range request.Headers {
		own[name] = &value
	}
	request.Headers = withHeaders(common.Headers, own)

	override(e, r.expect, "status", &reply.Status, eval.AsInt)
	override(e, r.expect, "contains", &reply.Contains, eval.AsString)
	override(e, r.expect, "json_length", &reply.JSONLength, eval.PointerTo(eval.AsInt))
	override(e, r.expect, "json_field", &reply.JSONField, eval.AsString)
	e.report(r.expect, reply.Problems())
	return Route{Request: e.request(r.Body, request), Reply: reply}
}

func (r route) skip(e *evaluation) string {
	if !r.Has("skip") {
		return ""
	}
	for _, variable := range r.Expr("skip").Variables() {
		if name := variable.RootName(); name != "vars" {
			e.report(r.Body, problem.List{{Field: "skip", Message: "cannot use " + name + ": it is decided before the target starts, from vars alone"}})
			return ""
		}
	}
	return setting(e, r.Body, "skip", "", asReason)
}

// request returns r with what the block changes of it.
func (e *evaluation) request(b specfile.Body, r Request) Request {
	if body := setting(e, b, "body", nil, eval.PointerTo(eval.AsString)); body != nil {
		r.Body, r.BodySize, r.Chunked = nil, 0, r.Chunked && *body != ""
		if *body != "" {
			r.Body = []byte(*body)
		}
	}
	if r.Method == "" || r.Method == http.MethodGet && b.Has("body") {
		r.Method = r.UsualMethod("")
	}
	r.Method = setting(e, b, "method", r.Method, eval.AsString)
	r.Path = setting(e, b, "path", r.Path, eval.AsString)
	r.Headers = setting(e, b, "headers", r.Headers, asHeaders(r.Headers))
	e.report(b, r.Problems())
	return r
}

// asHeaders converts a map of headers, and lays it over others. A null value removes its header.
func asHeaders(others map[string]string) eval.Converter[map[string]string] {
	return func(value cty.Value) (map[string]string, error) {
		changes, err := eval.AsMap(eval.OrNull(eval.PointerTo(eval.AsString)))(value)
		return withHeaders(others, changes), err
	}
}

// withHeaders sets each header in place of any spelling of its name, or with nil removes it.
func withHeaders(others map[string]string, changes map[string]*string) map[string]string {
	spellings := map[string]string{}
	for name := range changes {
		lower := strings.ToLower(name)
		spellings[lower] = max(spellings[lower], name)
	}
	headers := map[string]string{}
	for name, value := range others {
		if _, changed := spellings[strings.ToLower(name)]; !changed {
			headers[name] = value
		}
	}
	for _, name := range spellings {
		if value := changes[name]; value != nil {
			headers[name] = *value
		}
	}
	if len(headers) == 0 {
		return nil
	}
	return headers
}

func asPrefix(value cty.Value) (string, error) {
	prefix, err := eval.AsString(value)
	if err != nil || prefix == "" {
		return "", err
	}
	var ps problem.List
	if !CheckPath(&ps, "", prefix) {
		return "", errors.New(ps[0].Message)
	}
	if strings.Contains(prefix, "?") {
		return "", errors.New("cannot contain a query, since a path follows it")
	}
	return strings.TrimSuffix(prefix, "/"), nil
}

func asReason(value cty.Value) (string, error) {
	why, err := eval.AsString(value)
	if err == nil && (value.Type() != cty.String || why != "" && strings.TrimSpace(why) == "") {
		return "", errors.New(`must be a reason for the report, such as "cannot create zip archives", or null to run it`)
	}
	return why, err
}
