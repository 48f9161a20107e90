//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
)

// A libraryServer is the serve subcommand, as the harness sees it.
type libraryServer struct {
	serverProcess
	countsURL string
}

func startLibraryServer(ctx context.Context, cpu int, name string) (server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	s := &libraryServer{serverProcess: serverProcess{cmd: pinned(ctx, cpu, self, "serve", name), client: statusClient(false)}}
	s.cmd.Stderr = &stderr
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the %s server: %w", name, err)
	}
	if _, err := fmt.Fscanln(stdout, &s.url, &s.countsURL); err != nil {
		s.stop()
		return nil, fmt.Errorf("the %s server does not listen: %w: %s", name, err, &stderr)
	}
	return s, nil
}

func (s *libraryServer) counts(ctx context.Context) (counts, error) {
	var c counts
	page, err := s.get(ctx, s.countsURL)
	if err == nil {
		err = json.Unmarshal(page, &c)
	}
	return c, err
}

// status takes a connection for open from its first request on. One that was replaced fails the audit.
func (s *libraryServer) status(ctx context.Context) (status, error) {
	c, err := s.counts(ctx)
	return status{open: len(c.FirstRequests), requests: c.Requests}, err
}

func (s *libraryServer) firstRequests(ctx context.Context) ([]int, error) {
	c, err := s.counts(ctx)
	return c.FirstRequests, err
}
