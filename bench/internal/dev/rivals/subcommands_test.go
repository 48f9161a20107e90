//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// oneCore returns a rig that fits any machine.
func oneCore(t *testing.T) rig {
	t.Helper()
	testparts.Program(t, "taskset")
	cpus, err := host.AllowedCPUs()
	if err != nil {
		t.Fatal(err)
	}
	return rig{serverCPU: cpus[0], generatorCPU: cpus[0]}
}

// briefJob starts the server of a case, and returns a short run on three connections against it.
func briefJob(t *testing.T, r rig, name string) (server, job) {
	t.Helper()
	picked, pickErr := pick(workloads, name)
	self, selfErr := os.Executable()
	if err := errors.Join(pickErr, selfErr); err != nil {
		t.Fatal(err)
	}
	j := job{workload: picked[0], program: self, dir: t.TempDir(), duration: 20 * time.Millisecond}
	j.connections = 3
	if j.protocol == protoHTTP1 {
		t.Setenv("PATH", filepath.Dir(testparts.Program(t, "nginx"))+":"+os.Getenv("PATH"))
	}
	srv, err := startServer(t.Context(), r.serverCPU, j.dir, j.workload)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(srv.stop)
	j.url = srv.baseURL() + j.path
	return srv, j
}

func TestBuiltInGeneratorsAgreeWithTheirServers(t *testing.T) {
	for _, name := range []string{"c100", "grpc", "websocket", "h3-c16"} {
		t.Run(name, func(t *testing.T) {
			r := oneCore(t)
			srv, j := briefJob(t, r, name)
			m, _, err := r.generate(t.Context(), srv, builtIn{j.protocol}, j)
			served, statusErr := srv.status(t.Context())
			firsts, firstsErr := srv.firstRequests(t.Context())
			if err := errors.Join(err, statusErr, firstsErr); err != nil {
				t.Fatal(err)
			}
			// However slow the machine, each stream makes a request and waits for its last reply.
			if least := int64(j.connections * j.perConnection()); m.ok != served.requests || m.ok < least {
				t.Errorf("claims %d and the server saw %d; want the same, and at least %d", m.ok, served.requests, least)
			}
			m.used, m.steady = len(firsts), span{1, time.Second, time.Second} // too short a run to settle
			if err := m.audit(j.workload, served.requests, firsts); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestRefusedRequestFailsTheRun(t *testing.T) {
	for name, want := range map[string]string{"c100": "not one whole reply", "grpc": "Unimplemented"} {
		t.Run(name, func(t *testing.T) {
			r := oneCore(t)
			srv, j := briefJob(t, r, name)
			j.url += "-missing"
			if _, _, err := r.generate(t.Context(), srv, builtIn{j.protocol}, j); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestShortReplyEndsTheClosedLoop(t *testing.T) {
	short := func(_ context.Context, buf *bytes.Buffer) error { return readReply(buf, strings.NewReader("abc"), 4) }
	j := job{workload: workload{connections: 2, streams: 2}, duration: time.Hour}
	ok, err := closedLoop(t.Context(), j, func(context.Context, job) (exchange, error) { return short, nil })
	if ok != 0 || err == nil {
		t.Errorf("%d ok, error %v; want only an error", ok, err)
	}
}

func TestBadSubcommandsAreRefused(t *testing.T) {
	for _, line := range []string{"serve", "serve http1", "generate -protocol http2"} {
		if args := strings.Fields(line); findSubcommand(args)(io.Discard, args[1:]) == nil {
			t.Errorf("%s was accepted", line)
		}
	}
}
