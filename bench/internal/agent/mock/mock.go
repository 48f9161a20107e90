// Package mock serves the fixed answers of a programs.Mock. It imports only programs.
package mock

import (
	"cmp"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

// maxUnknown is how many requests without a route the mock remembers.
const maxUnknown = 20

// Server is a running mock.
type Server struct {
	io.Closer
	required          map[string]string
	refusal, fallback programs.MockReply
	routes            map[string]programs.MockReply // by method and path

	mu      sync.Mutex
	unknown []string
}

// Serve answers on listener as m says, until the server is closed.
func Serve(listener net.Listener, m programs.Mock) *Server {
	s := &Server{
		required: m.Headers,
		refusal:  withDefaults(m.Refusal, http.StatusForbidden),
		fallback: withDefaults(m.Fallback, http.StatusNotFound),
		routes:   map[string]programs.MockReply{},
	}
	for _, route := range m.Routes {
		s.routes[route.Method+" "+route.Path] = withDefaults(route.MockReply, http.StatusOK)
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: s}
	s.Closer = server
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	return s
}

// Unknown lists the first methods and paths that were asked for and that no route has, once each.
func (s *Server) Unknown() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.unknown)
}

// withDefaults gives a reply the status of its place, its length, and JSON's type if that is what it holds.
func withDefaults(reply programs.MockReply, status int) programs.MockReply {
	headers := map[string]string{}
	if json.Valid([]byte(reply.Body)) {
		headers["Content-Type"] = "application/json"
	}
	for name, value := range reply.Headers {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	headers["Content-Length"] = strconv.Itoa(len(reply.Body))
	return programs.MockReply{Status: cmp.Or(reply.Status, status), Headers: headers, Body: reply.Body}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A caller that hangs up is the target's affair.
	_, _ = io.Copy(io.Discard, r.Body)
	reply := s.answer(r)
	for name, value := range reply.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, reply.Body)
}

func (s *Server) answer(r *http.Request) programs.MockReply {
	r.Header.Set("Host", r.Host)
	for name, value := range s.required {
		if r.Header.Get(name) != value {
			return s.refusal
		}
	}
	request := r.Method + " " + r.URL.EscapedPath()
	for _, key := range []string{request, r.Method + " " + r.URL.Path} {
		if reply, known := s.routes[key]; known {
			return reply
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.unknown, request) && len(s.unknown) < maxUnknown {
		s.unknown = append(s.unknown, request)
	}
	return s.fallback
}
