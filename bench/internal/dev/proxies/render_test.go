package proxies_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fromspec"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// These tests cover the proxies that cannot be installed from a package, and
// so never start. Package bench runs the others.

// A job is a built-in profile, and what a test adds to it.
type job struct {
	profile, tls string
	log          bool
}

func (j job) String() string { return fmt.Sprintf("%s tls=%s log=%t", j.profile, j.tls, j.log) }

var jobs = []job{
	{profile: "c100"}, {profile: "c1k", log: true}, {profile: "c10k"}, {profile: "upload"},
	{profile: "c1k", tls: "1.3"}, {profile: "c100", tls: "1.2", log: true},
}

var origins = []string{"192.0.2.1:81", "192.0.2.2:82", "192.0.2.3:83", "192.0.2.4:84"}

func builtin(t *testing.T) *spec.Spec {
	t.Helper()
	s, err := spec.Load()
	check(t, err)
	return s
}

// render returns both forms of a target, which must have the same files.
func render(t *testing.T, name string, j job) (programs.Launch, programs.Stack) {
	t.Helper()
	s := builtin(t)
	scope := fromspec.Scope(s.Profiles[j.profile], s.Limits[spec.DefaultLimits])
	scope.Listen, scope.Workdir = programs.Endpoint{Host: "192.0.2.9", Port: 8080}, `/a "folder"`
	for i := range origins {
		scope.Origins = append(scope.Origins, programs.Endpoint{Host: fmt.Sprint("192.0.2.", i+1), Port: 81 + i})
	}
	scope.Profile.TLS = j.tls
	if j.tls != "" {
		scope.TLS = &programs.TLSFiles{Cert: scope.Workdir + "/cert", Key: scope.Workdir + "/key"}
	}
	if j.log {
		scope.AccessLog = scope.Workdir + "/log"
	}
	stack, err := programs.Program(s.Targets[name].Container).RenderStack(scope)
	check(t, err)
	scope.SourceDir = "/source"
	launch, err := programs.Program(s.Targets[name].Process).Render(scope)
	check(t, err)
	equal(t, "the container's files", stack.Files, launch.Files)
	return launch, stack
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
