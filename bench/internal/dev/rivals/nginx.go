//go:build linux

package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"
	"time"
)

//go:embed nginx.conf.tmpl
var nginxConfig string

// An nginxServer speaks either HTTP/1.1 or HTTP/2, without TLS.
type nginxServer struct {
	serverProcess
	dir   string
	polls int64 // the harness's own requests, which nginx counts too
}

func startNginx(ctx context.Context, nginx string, cpu int, dir string, w workload) (server, error) {
	// A new port for each run avoids the last run's sockets in TIME_WAIT.
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	h2c := w.protocol == protoHTTP2
	var config bytes.Buffer
	err = template.Must(template.New("").Parse(nginxConfig)).Execute(&config, struct {
		Address, SmallBody string
		Slots              int
		HTTP2              bool
	}{address, strings.Repeat("x", smallBody), w.connections + w.connections/4 + 64, h2c})
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(dir, "nginx.conf"), config.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, "100k"), payload(largeBody), 0o644),
	); err != nil {
		return nil, err
	}

	var stderr bytes.Buffer
	s := &nginxServer{dir: dir, serverProcess: serverProcess{
		url: "http://" + address, cmd: pinned(ctx, cpu, nginx, "-p", dir, "-c", "nginx.conf"), client: statusClient(h2c),
	}}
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
	l, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

func (s *nginxServer) status(ctx context.Context) (status, error) {
	page, err := s.get(ctx, s.url+"/status")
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

func (s *nginxServer) firstRequests(context.Context) ([]int, error) {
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
