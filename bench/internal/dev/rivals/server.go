//go:build linux

package main

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"time"
)

const anyLoopbackPort = "127.0.0.1:0"

// A server is the target of one run. Its counters show what a generator really did.
type server interface {
	baseURL() string
	status(ctx context.Context) (status, error)
	// firstRequests returns the bytes read for the first request of each connection that carried one.
	firstRequests(ctx context.Context) ([]int, error)
	stop()
}

// status is a server's count of the generator's connections and requests.
type status struct {
	open     int
	requests int64
}

func startServer(ctx context.Context, cpu int, dir string, w workload) (server, error) {
	if w.ownServer {
		return startLibraryServer(ctx, cpu, ownServer)
	} else if _, found := libraries[w.protocol]; found {
		return startLibraryServer(ctx, cpu, string(w.protocol))
	}
	return startNginx(ctx, "nginx", cpu, dir, w)
}

// A serverProcess is a running server, with the client that reads its counters.
type serverProcess struct {
	url    string
	cmd    *exec.Cmd
	client *http.Client
}

func statusClient(h2c bool) *http.Client {
	var protocols http.Protocols
	protocols.SetHTTP1(!h2c)
	protocols.SetUnencryptedHTTP2(h2c)
	return &http.Client{Transport: &http.Transport{Protocols: &protocols}, Timeout: 10 * time.Second}
}

func (p *serverProcess) baseURL() string { return p.url }

func (p *serverProcess) stop() {
	p.client.CloseIdleConnections()
	_ = p.cmd.Process.Kill() // it may have ended already
	_ = p.cmd.Wait()
}

func (p *serverProcess) get(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := p.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}
