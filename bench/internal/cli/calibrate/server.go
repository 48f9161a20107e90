package calibrate

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
)

// liveServer plays a model on loopback, in HTTP/1.1 and HTTP/2. The model keeps
// its own time, so a late wake-up delays one reply and costs no capacity.
type liveServer struct {
	url    string
	server http.Server
	ended  chan struct{}

	mu       sync.Mutex
	model    model.Server
	start    time.Time // of the first request
	requests int64
}

func serve(m model.Server) (*liveServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a server: %w", err)
	}
	s := &liveServer{url: "http://" + listener.Addr().String(), model: m, ended: make(chan struct{})}
	s.server.Handler, s.server.Protocols, s.server.ErrorLog = s, new(http.Protocols), log.New(io.Discard, "", 0)
	s.server.Protocols.SetHTTP1(true)
	s.server.Protocols.SetUnencryptedHTTP2(true)
	go func() {
		defer close(s.ended)
		_ = s.server.Serve(listener) // a failure shows in the readings
	}()
	return s, nil
}

func (s *liveServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	when, status := s.admit()
	if wait := time.Until(when); wait > 0 {
		select {
		case <-time.After(wait):
		case <-r.Context().Done():
		}
	}
	w.WriteHeader(status)
}

func (s *liveServer) admit() (when time.Time, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	if s.start.IsZero() {
		s.start = time.Now()
	}
	answer, status := s.model(time.Since(s.start))
	return s.start.Add(answer), status
}

// close returns how many requests came.
func (s *liveServer) close() int64 {
	_ = s.server.Close() // the clients have gone
	<-s.ended
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}
