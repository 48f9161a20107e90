package protocol

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// Request is what the requests of a load, or of one entry of its mix, have in common. Package load documents its fields.
type Request struct {
	URL, Method string
	// Headers are sent in this order, and with this spelling where the protocol allows it.
	Headers  []Header
	Body     []byte
	BodySize int64
	Chunked  bool
	// PathVaries says that each stream has its own path, in place of the URL's.
	PathVaries bool
}

// Header is one header line.
type Header struct{ Name, Value string }

// SortedHeaders returns the headers of a map, which has no order, by name.
func SortedHeaders(byName map[string]string) (headers []Header) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		headers = append(headers, Header{name, byName[name]})
	}
	return headers
}

// BodyLength returns the length of the body, whether it is given or generated.
func (r Request) BodyLength() int64 { return int64(len(r.Body)) + r.BodySize }

// Header returns the first value of a header, whatever the case of its name.
func (r Request) Header(name string) (string, bool) {
	for _, h := range r.Headers {
		if strings.EqualFold(h.Name, name) {
			return h.Value, true
		}
	}
	return "", false
}

// Target returns the URL's path and query as they were typed. Package url would decode
// the escapes of a path that also holds a letter outside ASCII, which names another resource.
func (r Request) Target() string {
	_, rest, _ := strings.Cut(r.URL, "//")
	rest, _, _ = strings.Cut(rest, "#")
	start := strings.IndexAny(rest+"/", "/?")
	return "/" + catalog.EscapeTarget(strings.TrimPrefix(rest[start:], "/"))
}

// AllHeaders returns the headers, after the Host and the Authorization that the URL gives where they lack one.
func (r Request) AllHeaders() (headers []Header) {
	target, _ := url.Parse(r.URL) // validated
	if _, found := r.Header("Host"); !found {
		headers = append(headers, Header{"Host", target.Host})
	}
	if _, found := r.Header("Authorization"); !found && target.User != nil {
		password, _ := target.User.Password()
		headers = append(headers, Header{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(target.User.Username()+":"+password))})
	}
	return append(headers, r.Headers...)
}

// StatesLength reports whether the request has a Content-Length.
func (r Request) StatesLength() bool {
	return !r.Chunked && (r.BodyLength() > 0 || slices.Contains([]string{"POST", "PUT", "PATCH"}, r.Method))
}

// Fields returns the head of the request as HTTP/2 and HTTP/3 have it: pseudo-headers first, and names in lower case.
func (r Request) Fields() []Header {
	scheme, _, _ := strings.Cut(r.URL, ":")
	fields := []Header{{":method", cmp.Or(r.Method, "GET")}, {":scheme", strings.ToLower(scheme)}, {":authority", ""}, {":path", r.Target()}}
	for _, h := range r.AllHeaders() {
		if h.Name = strings.ToLower(h.Name); h.Name == "host" {
			fields[2].Value = h.Value
		} else {
			fields = append(fields, h)
		}
	}
	if r.PathVaries {
		fields = slices.Delete(fields, 3, 4)
	}
	if r.StatesLength() {
		fields = append(fields, Header{"content-length", strconv.FormatInt(r.BodyLength(), 10)})
	}
	return fields
}

// AppendLiteral appends a text as HPACK and QPACK write one without Huffman's code: its length, and its bytes.
func AppendLiteral(block []byte, text string) []byte {
	const longest = 1<<7 - 1 // that the first byte holds
	block = append(block, byte(min(len(text), longest)))
	if len(text) >= longest {
		block = binary.AppendUvarint(block, uint64(len(text)-longest))
	}
	return append(block, text...)
}

// IsForbiddenField reports whether a name makes a message malformed in HTTP/2 and HTTP/3, as clients then refuse it.
func IsForbiddenField[Text string | []byte](name Text) bool {
	for i := range len(name) {
		if 'A' <= name[i] && name[i] <= 'Z' {
			return true
		}
	}
	switch string(name) {
	case "connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade":
		return true
	}
	return false
}

// The headers that carry the proof of work, each with a tag as its value.
const (
	NonceHeader = "Bench-Nonce"
	ProofHeader = "Bench-Proof"
	// TagLength is the number of hex digits in a tag.
	TagLength = 16
)

// AppendTag appends a nonce or a proof as it goes on the wire.
func AppendTag(to []byte, tag uint64) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], tag)
	return hex.AppendEncode(to, raw[:])
}

// ParseTag is the reverse of AppendTag.
func ParseTag(text []byte) (tag uint64, valid bool) {
	if len(text) != TagLength {
		return 0, false
	}
	var raw [8]byte
	_, err := hex.Decode(raw[:], text)
	return binary.BigEndian.Uint64(raw[:]), err == nil
}

// GenerationHeader is the one in which a target says which version of its config has answered.
const GenerationHeader = "Bench-Generation"

// ParseGeneration returns 0 unless text is a plain number. Any that no load can reach is returned as the lowest such.
func ParseGeneration[Text string | []byte](text Text) (generation int) {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return 0
		}
		generation = min(10*generation+int(text[i]-'0'), caps.Firings+2)
	}
	return generation
}
