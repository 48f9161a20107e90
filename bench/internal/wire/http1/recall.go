package http1

import (
	"bytes"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// recall is the latest head that a worker has parsed. Under load the next is nearly
// always the same but for its proof, and comparing costs less than parsing.
type recall struct {
	text []byte
	// tagAt is where the digits of the proof are in text, or else its length.
	tagAt  int
	parsed parser
}

// next is p.next for the first bytes of a response.
func (r *recall) next(p *parser, data []byte) (_ event, piece, rest []byte, err error) {
	if tag, found := r.match(data); found {
		p.head, p.state, p.remaining, p.headBytes = r.parsed.head, r.parsed.state, r.parsed.remaining, len(r.text)
		p.head.tag = tag
		return headDone, nil, data[len(r.text):], nil
	}
	event, piece, rest, err := p.next(data)
	if text := data[:len(data)-len(rest)]; event == headDone && err == nil && len(text) <= maxLine {
		r.remember(text, p)
	}
	return event, piece, rest, err
}

func (r *recall) match(data []byte) (tag uint64, found bool) {
	if len(r.text) == 0 || len(data) < len(r.text) || !bytes.Equal(data[:r.tagAt], r.text[:r.tagAt]) {
		return 0, false
	} else if !r.parsed.head.tagged {
		return r.parsed.head.tag, true
	}
	after := r.tagAt + protocol.TagLength
	tag, valid := protocol.ParseTag(data[r.tagAt:after])
	return tag, valid && bytes.Equal(data[after:len(r.text)], r.text[after:])
}

func (r *recall) remember(text []byte, p *parser) {
	r.text, r.tagAt, r.parsed = append(r.text[:0], text...), len(text), *p
	if p.head.tagged {
		// Nothing but blanks follows the digits in their line.
		r.tagAt = len(bytes.TrimRight(text[:p.tagEnd], " \t\r\n")) - protocol.TagLength
	}
}
