package spec

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// route returns the route of a scenario. It is zero if there is none.
func (a application) route(scenario string) route {
	if i := slices.IndexFunc(a.routes, func(r route) bool { return r.name == scenario }); i >= 0 {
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
		Path:    setting(e, a.part, "prefix", "", asPrefix) + "/",
		Headers: setting(e, a.part, "headers", nil, asHeaders(nil)),
	}
	if ps := common.problems(); len(ps) > 0 {
		e.report(a.part, ps)
		return Route{}
	}
	request.Path = strings.TrimSuffix(common.Path, "/") + request.Path
	own := map[string]*string{}
	for name, value := range request.Headers {
		own[name] = &value
	}
	request.Headers = withHeaders(common.Headers, own)

	override(e, r.expect, "status", &reply.Status, asInt)
	override(e, r.expect, "contains", &reply.Contains, asString)
	override(e, r.expect, "json_length", &reply.JSONLength, pointerTo(asInt))
	override(e, r.expect, "json_field", &reply.JSONField, asString)
	e.report(r.expect, reply.problems())
	return Route{Request: r.call(e, request), Reply: reply}
}

// override replaces a value with a part's setting, if it has that one. Null clears it.
func override[T any](e *evaluation, p part, name string, value *T, as func(cty.Value) (T, error)) {
	if p.has(name) {
		var none T
		*value = setting(e, p, name, none, as)
	}
}

func (r route) skip(e *evaluation) string {
	if !r.has("skip") {
		return ""
	}
	for _, variable := range r.expr("skip").Variables() {
		if name := variable.RootName(); name != "vars" {
			e.report(r.part, problems{{"skip", "cannot use " + name + ": it is decided before the target starts, from vars alone"}})
			return ""
		}
	}
	return setting(e, r.part, "skip", "", asReason)
}

// call returns a request with what the part changes of it.
func (p part) call(e *evaluation, r Request) Request {
	if body := setting(e, p, "body", nil, pointerTo(asString)); body != nil {
		r.Body, r.BodySize, r.Chunked = nil, 0, r.Chunked && *body != ""
		if *body != "" {
			r.Body = []byte(*body)
		}
	}
	if r.Method == "" || r.Method == http.MethodGet && p.has("body") {
		r.Method = r.usualMethod()
	}
	r.Method = setting(e, p, "method", r.Method, asString)
	r.Path = setting(e, p, "path", r.Path, asString)
	r.Headers = setting(e, p, "headers", r.Headers, asHeaders(r.Headers))
	e.report(p, r.problems())
	return r
}

// asHeaders converts a map of headers, and lays it over others. A null value removes its header.
func asHeaders(others map[string]string) func(cty.Value) (map[string]string, error) {
	return func(value cty.Value) (map[string]string, error) {
		changes, err := asMap(orNull(pointerTo(asString)))(value)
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
	prefix, err := asString(value)
	if err != nil || prefix == "" {
		return "", err
	}
	var ps problems
	if !ps.path("", prefix) {
		return "", errors.New(ps[0].message)
	}
	if strings.Contains(prefix, "?") {
		return "", errors.New("cannot hold a query, since a path follows it")
	}
	return strings.TrimSuffix(prefix, "/"), nil
}

func asReason(value cty.Value) (string, error) {
	why, err := asString(value)
	if err == nil && (value.Type() != cty.String || why != "" && strings.TrimSpace(why) == "") {
		return "", errors.New(`must be a reason for the report, such as "cannot create zip archives", or null to run it`)
	}
	return why, err
}
