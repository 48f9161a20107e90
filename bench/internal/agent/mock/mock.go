// Package mock serves the fixed answers of a spec.Mock. It imports only spec.
package mock

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// maxUnknown bounds what a target can make the mock remember.
const maxUnknown = 100

type handler struct {
	required          map[string]string
	refusal, fallback spec.MockReply
	routes            map[string]spec.MockReply // by method and path
	unknown           func(request string)

	mu   sync.Mutex
	told map[string]bool
}

// Handler answers as m says, and tells unknown, once each, the first 100 methods and paths that no route has.
func Handler(m spec.Mock, unknown func(request string)) http.Handler {
	h := &handler{
		required: m.Headers,
		refusal:  withDefaults(m.Refusal, http.StatusForbidden),
		fallback: withDefaults(m.Fallback, http.StatusNotFound),
		routes:   map[string]spec.MockReply{},
		unknown:  unknown,
		told:     map[string]bool{},
	}
	for _, route := range m.Routes {
		h.routes[route.Method+" "+route.Path] = withDefaults(route.MockReply, http.StatusOK)
	}
	return h
}

// withDefaults gives a reply the status of its place, its length, and JSON's type if that is what it holds.
func withDefaults(reply spec.MockReply, status int) spec.MockReply {
	headers := map[string]string{}
	if json.Valid([]byte(reply.Body)) {
		headers["Content-Type"] = "application/json"
	}
	for name, value := range reply.Headers {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	headers["Content-Length"] = strconv.Itoa(len(reply.Body))
	return spec.MockReply{Status: cmp.Or(reply.Status, status), Headers: headers, Body: reply.Body}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A caller that hangs up is the target's affair.
	_, _ = io.Copy(io.Discard, r.Body)
	reply := h.answer(r)
	for name, value := range reply.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, reply.Body)
}

func (h *handler) answer(r *http.Request) spec.MockReply {
	r.Header.Set("Host", r.Host)
	for name, value := range h.required {
		if r.Header.Get(name) != value {
			return h.refusal
		}
	}
	request := r.Method + " " + r.URL.EscapedPath()
	for _, key := range []string{request, r.Method + " " + r.URL.Path} {
		if reply, known := h.routes[key]; known {
			return reply
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.told[request] && len(h.told) < maxUnknown {
		h.told[request] = true
		h.unknown(request)
	}
	return h.fallback
}
