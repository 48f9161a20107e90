package protocol

import "strings"

// Request is what every request of a load has in common. Package load documents its fields.
type Request struct {
	URL, Method string
	Headers     map[string]string
	Body        []byte
	BodySize    int64
	Chunked     bool
}

// BodyLength returns the length of the body, whether it is given or generated.
func (r Request) BodyLength() int64 { return int64(len(r.Body)) + r.BodySize }

// Header returns the value of a header, whatever the case of its name.
func (r Request) Header(name string) (string, bool) {
	for key, value := range r.Headers {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}
