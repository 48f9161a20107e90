//go:build linux

package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"
	"time"
)

//go:embed nginx.conf.tmpl
var nginxConfig string

// A server is an nginx whose counters also show what a generator really did.
type server struct {
	url, dir string
	cmd      *exec.Cmd
	client   *http.Client
	polls    int64 // the harness's own requests, which nginx counts too
}

func startServer(ctx context.Context, nginx string, cpu int, dir string, connections int) (*server, error) {
	// A new port for each run avoids the last run's sockets in TIME_WAIT.
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	var config bytes.Buffer
	err = template.Must(template.New("").Parse(nginxConfig)).Execute(&config, struct {
		Address, SmallBody string
		Slots              int
	}{address, strings.Repeat("x", smallBody), connections + connections/4 + 64})
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(dir, "nginx.conf"), config.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, "100k"), bytes.Repeat([]byte("x"), largeBody), 0o644),
	); err != nil {
		return nil, err
	}

	var stderr bytes.Buffer
	s := &server{
		url: "http://" + address, dir: dir,
		cmd:    pinned(ctx, cpu, nginx, "-p", dir, "-c", "nginx.conf"),
		client: &http.Client{Transport: &http.Transport{}, Timeout: 10 * time.Second},
	}
	s.cmd.Stderr = &stderr
	if err := s.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start nginx: %w", err)
	}
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if _, err = s.status(ctx); err == nil {
			return s, nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			s.stop()
			return nil, fmt.Errorf("nginx does not answer: %w: %s", err, &stderr)
		}
	}
}

func freeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

func (s *server) stop() {
	s.client.CloseIdleConnections()
	_ = s.cmd.Process.Kill() // it may have ended already
	_ = s.cmd.Wait()
}

// status is nginx's count of the generator's connections and requests.
type status struct {
	open     int
	requests int64
}

func (s *server) status(ctx context.Context) (status, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+"/status", nil)
	if err != nil {
		return status{}, err
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return status{}, err
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	if err != nil {
		return status{}, err
	}
	s.polls++
	var open, accepted, handled, requests int64
	_, err = fmt.Sscanf(strings.Join(strings.Fields(string(page)), " "),
		"Active connections: %d server accepts handled requests %d %d %d", &open, &accepted, &handled, &requests)
	if err != nil {
		return status{}, fmt.Errorf("read nginx's status page: %w", err)
	}
	return status{open: int(open) - 1, requests: requests - s.polls}, nil
}

// firstRequests returns the bytes read for the first request of each connection that carried one.
func (s *server) firstRequests() ([]int, error) {
	log, err := os.ReadFile(filepath.Join(s.dir, "connections.log"))
	if err != nil {
		return nil, err
	}
	var lengths []int
	for field := range strings.FieldsSeq(string(log)) {
		n, err := strconv.Atoi(field)
		if err != nil {
			return nil, fmt.Errorf("read nginx's log: %w", err)
		}
		lengths = append(lengths, n)
	}
	return lengths, nil
}
