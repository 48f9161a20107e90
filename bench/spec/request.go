package spec

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

const maxTailBytes = 1024

var (
	requestSchema = specfile.Schema{Optional: []string{"method", "path", "headers", "body", "body_file", "body_size", "chunked"}}
	expectSchema  = specfile.Schema{Optional: []string{"status", "echo", "tail_bytes"}}
)

func decodeRequest(parent specfile.Block, protocol, defaultPath string) Request {
	b := parent.Nested("request", requestSchema)
	r := readRequest(b, protocol, defaultPath)
	if b.Muted("body", "body_file", "body_size") {
		parent.Mute("request.chunked", "expect.echo")
	}
	return r
}

// readRequest reads the settings of a request from the block that holds them.
func readRequest(b specfile.Block, protocol, defaultPath string) Request {
	r := Request{
		Path:     specfile.Get(b, "path", defaultPath, eval.AsString),
		Headers:  specfile.Get(b, "headers", nil, eval.AsMap(eval.AsString)),
		Body:     specfile.Get(b, "body_file", nil, asContents(b)),
		BodySize: specfile.Get(b, "body_size", 0, asSize),
		Chunked:  specfile.Get(b, "chunked", false, eval.AsBool),
	}
	if text := specfile.Get(b, "body", "", eval.AsString); text != "" {
		if r.Body != nil {
			b.Refusef("body", "cannot be set together with body_file. Keep one of them")
		}
		r.Body = []byte(text)
	}
	r.Method = specfile.Get(b, "method", programs.Request(r).UsualMethod(protocol), eval.AsString)
	return r
}

// asContents reads the file that body_file names, byte for byte.
func asContents(b specfile.Block) eval.Converter[[]byte] {
	return func(value cty.Value) ([]byte, error) {
		name, err := eval.AsString(value)
		if err != nil {
			return nil, err
		}
		var data []byte
		named, err := b.FileOf("body_file").Sibling(name)
		if err == nil {
			data, err = named.Bytes(programs.MaxStoredBody)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot be read: %w", err)
		}
		if len(data) == 0 {
			return nil, fmt.Errorf("names %s, which is empty", named)
		}
		b.Budget.SpendOnReading(named.String(), b.Expr("body_file").Range(), eval.FileSteps+int64(len(data))/2)
		return data, nil
	}
}

func decodeExpect(b specfile.Block) Expect {
	return Expect{
		Status:    specfile.Get(b, "status", 0, eval.AsInt),
		Echo:      specfile.Get(b, "echo", "", eval.AsString),
		TailBytes: specfile.Get(b, "tail_bytes", 0, eval.AsInt),
	}
}

func (e Expect) problems(r Request) problem.List {
	var ps problem.List
	if e.Status != 0 {
		ps.Between("status", float64(e.Status), 200, 599)
	}
	body := programs.Request(r).BodyLength()
	if e.Echo != "" {
		problem.OneOf(&ps, "echo", e.Echo, "crc32", "sha256", "tail")
		if body == 0 {
			ps.Addf("echo", "needs a request body. Set body, body_file or body_size in the request block")
			ps.WithoutFilef("needs a request body. Set request.body or request.body_size")
		}
	}
	switch {
	case e.Echo != "tail":
		if e.TailBytes != 0 {
			ps.Addf("tail_bytes", `has no effect unless echo is "tail"`)
		}
	case e.TailBytes < 1 || e.TailBytes > maxTailBytes:
		ps.Addf("tail_bytes", `must be set, from 1 to %d, when echo is "tail"`, maxTailBytes)
	case body > 0 && int64(e.TailBytes) > body:
		ps.Addf("tail_bytes", "must be at most the body's %d bytes, not %d", body, e.TailBytes)
	}
	return ps
}
