package programs

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// MaxStoredBody limits a body that is held in memory: literal, from a file, or an origin's.
const MaxStoredBody = 64 << 20

const maxHeadSize = 32 << 10

// Request is a spec.Request. Its rules are here because a target's routes make requests too.
type Request struct {
	Method, Path string
	Headers      map[string]string
	Body         []byte
	BodySize     int64
	Chunked      bool
}

// Reply is a spec.Reply.
type Reply struct {
	Status            int
	Contains, Fixture string
	JSONLength        *int
	JSONField         string
}

// BodyLength returns the length of the body, fixed or generated.
func (r Request) BodyLength() int64 { return max(int64(len(r.Body)), r.BodySize) }

// UsualMethod returns the method of a request that names none.
func (r Request) UsualMethod(protocol string) string {
	if protocol == catalog.GRPC || r.BodyLength() > 0 && protocol != catalog.WebSocket {
		return "POST"
	}
	return "GET"
}

// Problems lists the rules that the request breaks.
func (r Request) Problems() problem.List {
	var ps problem.List
	switch upper := strings.ToUpper(r.Method); {
	case !httpguts.ValidHeaderFieldName(r.Method): // both are tokens
		ps.Addf("method", `must be an HTTP method, such as "GET", not %q`, r.Method)
	case upper == "CONNECT":
		ps.Addf("method", "cannot be CONNECT: a tunnel has no reply to measure")
	case upper != r.Method:
		ps.Addf("method", "is case-sensitive. Did you mean %q?", upper)
	}
	CheckPath(&ps, "path", r.Path)
	checkHeaders(&ps, r.Headers)

	head := len(r.Method) + len(r.Path)
	for name, value := range r.Headers {
		head += len(name) + len(value)
	}
	if head > maxHeadSize {
		ps.Addf("headers", "and the path must fit in %s together", problem.BinarySize(maxHeadSize))
	}

	ps.Size("body", int64(len(r.Body)), MaxStoredBody)
	ps.Size("body_size", r.BodySize, caps.BodySize)
	if len(r.Body) > 0 && r.BodySize != 0 {
		ps.Addf("body_size", "cannot be set together with body or body_file. Keep one of them")
		ps.WithoutFilef("cannot be set together with body. Keep one of them")
	}
	if r.Chunked && r.BodyLength() == 0 {
		ps.Addf("chunked", "needs a body. Set body, body_file or body_size")
		ps.WithoutFilef("needs a body. Set body or body_size")
	}
	return ps
}

// strayPercent matches an escape, so that it is kept, or else a character that needs one.
var strayPercent = regexp.MustCompile(`%[[:xdigit:]]{2}|[%#]`)

// CheckPath reports whether a path can go into a request line, once the letters outside ASCII are encoded.
func CheckPath(ps *problem.List, field, path string) bool {
	_, err := url.ParseRequestURI(path)
	switch {
	case !strings.HasPrefix(path, "/"):
		ps.Addf(field, `must start with a slash, as in "/1k", but %q does not`, path)
	case err != nil || strings.ContainsFunc(path, func(r rune) bool { return r == ' ' || r == '#' || problem.IsControl(r) }):
		escaped := strayPercent.ReplaceAllStringFunc(path, func(match string) string { return cmp.Or(map[string]string{"%": "%25", "#": "%23"}[match], match) })
		ps.Addf(field, "must be percent-encoded, but %q is not. Did you mean %q?", path, catalog.EscapeTarget(escaped))
	default:
		return true
	}
	return false
}

func checkHeaders(ps *problem.List, headers map[string]string) {
	seen := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		lower, value := strings.ToLower(name), headers[name]
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			ps.Addf("headers", "cannot contain %q, which is not a header name", name)
		case lower == "content-length" || lower == "transfer-encoding":
			ps.Addf("headers", "cannot set %s, because bench sets it from the body and the chunked setting", name)
		case strings.HasPrefix(lower, "bench-"):
			ps.Addf("headers", "cannot set %s, because bench uses the Bench-* headers to prove that a request reached an origin", name)
		case !httpguts.ValidHeaderFieldValue(value):
			ps.Addf("headers", "cannot have a line break or control character in the value of %s", name)
		case lower == "host" && (value == "" || !httpguts.ValidHostHeader(value)):
			ps.Addf("headers", "cannot have %q as the Host", value)
		case seen[lower] != "":
			ps.Addf("headers", "sets one header twice, as %s and %s", seen[lower], name)
		}
		seen[lower] = name
	}
}

// Problems lists the rules that the expected reply breaks.
func (r Reply) Problems() problem.List {
	var ps problem.List
	ps.Size("contains", int64(len(r.Contains)), maxHeadSize)
	switch {
	case r.Status == 0 || !ps.Between("status", float64(r.Status), 200, 599):
	case r.Status == 429:
		ps.Addf("status", "cannot be 429: a request that a rate limit turned away never counts as a success")
	}
	if r.JSONLength != nil && *r.JSONLength < 0 {
		ps.Addf("json_length", "must not be negative, but is %d", *r.JSONLength)
	}
	if r.JSONField != "" && !isJSONField(r.JSONField) {
		ps.Addf("json_field", jsonFieldRule, r.JSONField)
	}
	return ps
}

const jsonFieldRule = `must be keys and indexes joined by dots, such as "data.items.0.id", not %q`

func isJSONField(name string) bool {
	return !slices.Contains(strings.Split(name, "."), "") && !strings.ContainsAny(name, "[]")
}
