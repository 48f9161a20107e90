package spec

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/net/http/httpguts"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

var (
	requestSchema = schema{optional: []string{"method", "path", "headers", "body", "body_file", "body_size", "chunked"}}
	expectSchema  = schema{optional: []string{"status", "echo", "tail_bytes"}}
)

func decodeRequest(b block, defaultPath string) Request {
	r := Request{
		Path:     attribute(b, "path", defaultPath, asString),
		Headers:  attribute(b, "headers", nil, asMap(asString)),
		Body:     attribute(b, "body_file", nil, b.asContents),
		BodySize: attribute(b, "body_size", 0, asSize),
		Chunked:  attribute(b, "chunked", false, asBool),
	}
	if text := attribute(b, "body", "", asString); text != "" {
		if r.Body != nil {
			b.refuse("body", "cannot be set beside body_file. Keep one of them")
		}
		r.Body = []byte(text)
	}
	r.Method = attribute(b, "method", r.usualMethod(), asString)

	if b.muted[b.prefix+"body"] || b.muted[b.prefix+"body_file"] || b.muted[b.prefix+"body_size"] {
		b.muted[b.prefix+"chunked"], b.muted["expect.echo"] = true, true
	}
	return r
}

// asContents reads the file that body_file names, byte for byte.
func (b block) asContents(value cty.Value) ([]byte, error) {
	name, err := asString(value)
	if err != nil {
		return nil, err
	}
	named, err := b.file.sibling(name)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	data, err := named.bytes(maxStoredBody)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("names %s, which is empty", named)
	}
	b.budget.spendOn(readExpense(named.String(), b.content.Attributes["body_file"].Range, fileSteps+int64(len(data))/2))
	return data, nil
}

func decodeExpect(b block) Expect {
	return Expect{
		Status:    attribute(b, "status", 0, asInt),
		Echo:      attribute(b, "echo", "", asString),
		TailBytes: attribute(b, "tail_bytes", 0, asInt),
	}
}

func (r Request) bodyLength() int64 { return max(int64(len(r.Body)), r.BodySize) }

func (r Request) usualMethod() string {
	if r.bodyLength() > 0 {
		return "POST"
	}
	return "GET"
}

func (r Request) problems() problems {
	var ps problems
	switch upper := strings.ToUpper(r.Method); {
	case !httpguts.ValidHeaderFieldName(r.Method): // both are tokens
		ps.addf("method", `must be an HTTP method, such as "GET", not %q`, r.Method)
	case upper == "CONNECT":
		ps.addf("method", "cannot be CONNECT: a tunnel has no reply to measure")
	case upper != r.Method:
		ps.addf("method", "is case-sensitive. Did you mean %q?", upper)
	}
	ps.path("path", r.Path)
	ps.headers(r.Headers)

	head := len(r.Method) + len(r.Path)
	for name, value := range r.Headers {
		head += len(name) + len(value)
	}
	if head > maxHeadSize {
		ps.addf("headers", "and the path must fit in %s together", binarySize(maxHeadSize))
	}

	ps.size("body", int64(len(r.Body)), maxStoredBody)
	ps.size("body_size", r.BodySize, caps.BodySize)
	if len(r.Body) > 0 && r.BodySize != 0 {
		ps.addf("body_size", "cannot be set beside body or body_file. Keep one of them")
	}
	if r.Chunked && r.bodyLength() == 0 {
		ps.addf("chunked", "needs a body. Set body, body_file or body_size")
	}
	return ps
}

// path reports whether a path can go into a request line as it is.
func (ps *problems) path(field, path string) bool {
	_, err := url.ParseRequestURI(path)
	switch {
	case !strings.HasPrefix(path, "/"):
		ps.addf(field, `must start with a slash, as in "/1k", but %q does not`, path)
	case err != nil || strings.ContainsFunc(path, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' }):
		before, query, hasQuery := strings.Cut(path, "?")
		escaped := (&url.URL{Path: before}).EscapedPath()
		if hasQuery {
			escaped += "?" + url.PathEscape(query)
		}
		ps.addf(field, "must be percent-encoded, but %q is not. Did you mean %q?", path, escaped)
	default:
		return true
	}
	return false
}

func (ps *problems) headers(headers map[string]string) {
	seen := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		lower, value := strings.ToLower(name), headers[name]
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			ps.addf("headers", "cannot hold %q, which is not a header name", name)
		case lower == "content-length" || lower == "transfer-encoding":
			ps.addf("headers", "cannot set %s, which follows from the body and chunked", name)
		case strings.HasPrefix(lower, "bench-"):
			ps.addf("headers", "cannot set %s: Bench-* headers carry the proof of work", name)
		case !httpguts.ValidHeaderFieldValue(value):
			ps.addf("headers", "cannot have a line break or control character in the value of %s", name)
		case lower == "host" && (value == "" || !httpguts.ValidHostHeader(value)):
			ps.addf("headers", "cannot have %q as the Host", value)
		case seen[lower] != "":
			ps.addf("headers", "sets one header twice, as %s and %s", seen[lower], name)
		}
		seen[lower] = name
	}
}

func (e Expect) problems(r Request) problems {
	var ps problems
	if e.Status != 0 {
		ps.between("status", float64(e.Status), 200, 599)
	}
	body := r.bodyLength()
	if e.Echo != "" {
		oneOf(&ps, "echo", e.Echo, "crc32", "sha256", "tail")
		if body == 0 {
			ps.addf("echo", "needs a request body. Set body, body_file or body_size in the request block")
		}
	}
	switch {
	case e.Echo != "tail":
		if e.TailBytes != 0 {
			ps.addf("tail_bytes", `has no effect unless echo is "tail"`)
		}
	case e.TailBytes < 1 || e.TailBytes > maxTailBytes:
		ps.addf("tail_bytes", `must be set, from 1 to %d, when echo is "tail"`, maxTailBytes)
	case body > 0 && int64(e.TailBytes) > body:
		ps.addf("tail_bytes", "must be at most the body's %d bytes, not %d", body, e.TailBytes)
	}
	return ps
}
