//go:build linux

package container

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type files = map[string]string

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got %v", part, err)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// block loads the body of a container block, with files beside its spec.
func block(t *testing.T, body string, beside files) spec.Program {
	t.Helper()
	dir := t.TempDir()
	check(t, writeFiles(dir, beside))
	check(t, writeFile(filepath.Join(dir, "t.hcl"), "target \"t\" {\nkind = \"service\"\ncontainer {\n"+body+"\n}\n}"))
	s, err := spec.Load(dir)
	check(t, err)
	return s.Targets["t"].Container
}

// newScope has a fixed port, since the network is the test's own.
func newScope(t *testing.T) programs.Scope {
	t.Helper()
	workdir := filepath.Join(t.TempDir(), "a $HOME")
	check(t, makeFolder(workdir))
	return programs.Scope{
		Listen:  programs.Endpoint{Host: "127.0.0.1", Port: 8080},
		Workdir: workdir,
		Profile: programs.Profile{Connections: 10, Protocol: "http1", Upstream: "http1", Streams: 1},
		Limits:  programs.Limits{CPUs: 0.5, CPUPeriod: 20 * time.Millisecond, Memory: 64 << 20},
	}
}

// cores returns one for the target and, if there is another, that for side services.
func cores(t *testing.T) (target, side []int) {
	t.Helper()
	all, err := host.AllowedCPUs()
	check(t, err)
	return all[len(all)-1:], all[:1]
}

func prepare(t *testing.T, program spec.Program) []result.Image {
	t.Helper()
	images, err := Prepare(t.Context(), program, newScope(t), true)
	check(t, err)
	return images
}

func start(t *testing.T, program spec.Program, scope programs.Scope) *Stack {
	t.Helper()
	cpus, sideCPUs := cores(t)
	s, err := Start(t.Context(), program, scope, spec.Limits(scope.Limits), cpus, sideCPUs)
	check(t, err)
	t.Cleanup(func() { check(t, s.Stop()) })
	return s
}

// printed waits for a container that prints "end" last, and returns the lines before that.
func printed(t *testing.T, s *Stack) []string {
	t.Helper()
	eventually(t, "the output", func() bool { return strings.HasSuffix(s.Output(t.Context()), "end\n") || s.exited() })
	return strings.Split(strings.TrimSuffix(s.Output(t.Context()), "\nend\n"), "\n")
}

// release lets a container go on that waits for the file "go".
func release(t *testing.T, s *Stack) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(s.project.workdir, "go"), nil, 0o644))
	eventually(t, "the exit", s.exited)
}

// get asks until the server answers.
func get(t *testing.T, scope programs.Scope) string {
	t.Helper()
	scheme := "http"
	if scope.TLS != nil {
		scheme = "https"
	}
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	var body []byte
	eventually(t, "an answer", func() bool {
		response, err := client.Get(fmt.Sprintf("%s://%s:%d/", scheme, scope.Listen.Host, scope.Listen.Port))
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
		return err == nil
	})
	return string(body)
}
