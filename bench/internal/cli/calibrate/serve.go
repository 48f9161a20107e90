package calibrate

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
)

// liveServer plays a model on loopback. The model keeps its own time, so a
// late wake-up delays one reply and costs no capacity.
type liveServer struct {
	url     string
	stop    context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	model    model.Server
	start    time.Time // of the first request
	requests int64
}

func serve(ctx context.Context, m model.Server) (*liveServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a server: %w", err)
	}
	s := &liveServer{url: "http://" + listener.Addr().String(), model: m}
	ctx, s.stop = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	s.running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.running.Go(func() { s.answer(conn) })
		}
	})
	return s, nil
}

func (s *liveServer) answer(conn net.Conn) {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	for _, err := http.ReadRequest(reader); err == nil; _, err = http.ReadRequest(reader) {
		when, status := s.admit()
		time.Sleep(time.Until(when))
		fmt.Fprintf(conn, "HTTP/1.1 %d \r\nContent-Length: 0\r\n\r\n", status)
	}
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

// close waits for the clients to have hung up, and returns how many requests came.
func (s *liveServer) close() int64 {
	s.stop()
	s.running.Wait()
	return s.requests
}
