package http1

import (
	"bytes"
	"math"
	"net/http"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

const (
	versionPrefix     = "HTTP/1."
	statusSwitching   = 101
	statusNoContent   = 204
	statusNotModified = 304
)

// head is what bench needs of a message's start line and headers.
type head struct {
	// status is 0 in a request.
	status int
	// path is a request's target without the query.
	path []byte
	// tag is a request's nonce or a response's proof, if tagged.
	tag        uint64
	tagged     bool
	generation int
	isHEAD     bool
	http10     bool
	// closes says that the connection ends with this message.
	closes bool
	// encoded says that the body has a content coding, such as gzip.
	encoded bool
	// expectsContinue says that the request waits for a 100 before it sends its body.
	expectsContinue bool

	chunked, keepAlive bool
	foldable           bool  // the last line was a header whose value does not matter
	length             int64 // -1 if not stated
}

func (h *head) reset() { *h = head{path: h.path[:0], length: -1} }

func (h *head) readVersion(version []byte) bool {
	h.http10 = string(version) == versionPrefix+"0"
	return h.http10 || string(version) == versionPrefix+"1"
}

func (h *head) readStatusLine(line []byte) error {
	if string(line) == "HTTP/1.1 200 OK" { // nearly every reply
		h.status = http.StatusOK
		return nil
	}
	version, rest, _ := bytes.Cut(line, []byte{' '})
	for len(rest) > 0 && rest[0] == ' ' {
		rest = rest[1:]
	}
	if !h.readVersion(version) || len(rest) < 3 || len(rest) > 3 && rest[3] != ' ' {
		return errStartLine
	}
	h.status = int(decimal(rest[:3]))
	if h.status < 100 {
		return errStartLine
	}
	return nil
}

func (h *head) readRequestLine(line []byte) error {
	method, rest, _ := bytes.Cut(line, []byte{' '})
	target, version, _ := bytes.Cut(rest, []byte{' '})
	if !h.readVersion(version) {
		return errStartLine
	}
	path, _, _ := bytes.Cut(target, []byte{'?'})
	// A proxy may send the whole URL.
	if _, afterScheme, absolute := bytes.Cut(path, []byte("://")); absolute && path[0] != '/' {
		_, path, _ = bytes.Cut(afterScheme, []byte{'/'})
		h.path = append(h.path, '/')
	}
	h.path, h.isHEAD = append(h.path, path...), string(method) == "HEAD"
	return nil
}

type field uint8

const (
	otherField field = iota
	expectField
	connectionField
	tagField
	lengthField
	encodingField
	generationField
	transferField
)

// fieldOf tries the usual spellings first, and then goes by length, so that most headers cost few comparisons.
func (h *head) fieldOf(name []byte) field {
	switch string(name) {
	case "Content-Length", "content-length":
		return lengthField
	case "Connection", "connection":
		return connectionField
	}
	var known field
	var spelling string
	switch len(name) {
	case len("expect"):
		known, spelling = expectField, "expect"
	case len("connection"):
		known, spelling = connectionField, "connection"
	case len(protocol.ProofHeader):
		known, spelling = tagField, "bench-proof"
		if h.status == 0 {
			spelling = "bench-nonce"
		}
	case len("content-length"):
		known, spelling = lengthField, "content-length"
	case len("content-encoding"):
		known, spelling = encodingField, "content-encoding"
		if equalLower(name, "bench-generation") { // just as long
			return generationField
		}
	case len("transfer-encoding"):
		known, spelling = transferField, "transfer-encoding"
	}
	if !equalLower(name, spelling) {
		return otherField
	}
	return known
}

func (h *head) readField(line []byte, clipped bool) (field, error) {
	if isBlank(line[0]) {
		if !h.foldable {
			return otherField, errHeader
		}
		return otherField, nil
	}
	colon := bytes.IndexByte(line, ':')
	if colon <= 0 {
		return otherField, errHeader
	}
	known := h.fieldOf(line[:colon])
	h.foldable = known == otherField
	if h.foldable {
		return known, nil
	}
	if clipped {
		return known, errLineSize
	}
	return known, h.readValue(known, trim(line[colon+1:]))
}

func (h *head) readValue(known field, value []byte) error {
	switch known {
	case lengthField:
		length := decimal(value)
		if length < 0 || h.length >= 0 && h.length != length {
			return errLength
		}
		h.length = length
	case transferField:
		if h.http10 {
			return nil // it has no transfer codings
		}
		if h.chunked || !equalLower(value, "chunked") {
			return errCoding
		}
		h.chunked = true
	case connectionField:
		for more := true; more; {
			var token []byte
			token, value, more = bytes.Cut(value, []byte{','})
			token = trim(token)
			h.closes = h.closes || equalLower(token, "close")
			h.keepAlive = h.keepAlive || h.http10 && equalLower(token, "keep-alive")
		}
	case tagField:
		h.tag, h.tagged = protocol.ParseTag(value)
	case encodingField:
		h.encoded = h.encoded || len(value) > 0 && !equalLower(value, "identity")
	case generationField:
		h.generation = protocol.ParseGeneration(value)
	case expectField:
		h.expectsContinue = equalLower(value, "100-continue")
	case otherField:
	}
	return nil
}

// decimal returns -1 unless digits is a plain number.
func decimal(digits []byte) int64 {
	if len(digits) == 0 {
		return -1
	}
	var n int64
	for _, c := range digits {
		if c < '0' || c > '9' || n >= math.MaxInt64/10 {
			return -1
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// equalLower compares in ASCII alone, as HTTP does; bytes.EqualFold takes the Kelvin sign for a k.
func equalLower(text []byte, lower string) bool {
	if len(text) != len(lower) {
		return false
	}
	for i, c := range text {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if c != lower[i] {
			return false
		}
	}
	return true
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func trim(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}
