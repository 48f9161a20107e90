package proxies_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fromspec"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// These tests read what each proxy is given, which for those that cannot be
// installed from a package is the only check. Package bench runs the others.

// A job is a built-in profile, and what a test adds to it.
type job struct {
	profile, tls string
	log          bool
	// upstream and streams replace the profile's.
	upstream string
	streams  int
	// resume gives each request a connection, which resumes a TLS session.
	resume bool
	// reloads is how many the target has had, in a profile that has some. failover asks for retries and health checks.
	reloads  int
	failover bool
}

func (j job) String() string {
	return fmt.Sprintf("%s tls=%s log=%t upstream=%s streams=%d resume=%t reloads=%d failover=%t",
		j.profile, j.tls, j.log, j.upstream, j.streams, j.resume, j.reloads, j.failover)
}

var jobs = []job{
	{profile: "c100"}, {profile: "c1k", log: true}, {profile: "c10k"}, {profile: "upload"},
	{profile: "c1k", tls: "1.3"}, {profile: "c100", tls: "1.2", log: true},
}

// The jobs beyond keep-alive HTTP/1.1.
var (
	http2         = job{profile: "h2-streams", tls: "1.3"}
	h2c           = job{profile: "h2-streams", streams: 300}
	http2Upstream = job{profile: "c100", upstream: "http2"}
	http3         = job{profile: "c1k-h3", tls: "1.3", streams: 2}
	http3Resumed  = job{profile: "c1k-h3", tls: "1.3", resume: true}
	grpc          = job{profile: "grpc", tls: "1.3"}
	websocket     = job{profile: "websocket", tls: "1.3"}
	handshakes    = job{profile: "handshakes", tls: "1.3"}
	resumed       = job{profile: "handshakes", tls: "1.3", resume: true}

	protocolJobs = []job{http2, h2c, http2Upstream, http3, http3Resumed, grpc, websocket, handshakes, resumed}
)

var origins = []string{"192.0.2.1:81", "192.0.2.2:82", "192.0.2.3:83", "192.0.2.4:84"}

var loadBuiltin = sync.OnceValues(func() (*spec.Spec, error) { return spec.Load() })

func builtin(t *testing.T) *spec.Spec {
	t.Helper()
	s, err := loadBuiltin()
	check(t, err)
	return s
}

func (j job) scope(t *testing.T) programs.Scope {
	t.Helper()
	s := builtin(t)
	profile := s.Profiles[j.profile]
	profile.TLS, profile.UpstreamProtocol, profile.TLSResumption = j.tls, j.upstream, j.resume
	if j.streams > 0 {
		profile.Streams = j.streams
	}
	if j.resume {
		profile.RequestsPerConnection = 1
	}
	scope := fromspec.Scope(profile, s.Limits[spec.DefaultLimits])
	scope.Reloads, scope.Profile.Reloads = j.reloads, j.reloads > 0
	if j.failover {
		scope.Profile.Retries, scope.Profile.HealthCheck = 4, 1500*time.Millisecond
	}
	scope.Listen, scope.Workdir = programs.Endpoint{Host: "192.0.2.9", Port: 8080}, `/a "folder"`
	for i := range origins {
		scope.Origins = append(scope.Origins, programs.Endpoint{Host: fmt.Sprint("192.0.2.", i+1), Port: 81 + i})
	}
	if j.tls != "" {
		scope.TLS = &programs.TLSFiles{Cert: scope.Workdir + "/cert", Key: scope.Workdir + "/key"}
	}
	if j.log {
		scope.AccessLog = scope.Workdir + "/log"
	}
	return scope
}

func renderProcess(t *testing.T, name string, j job) programs.Launch {
	t.Helper()
	scope := j.scope(t)
	scope.SourceDir, scope.Agent = "/source", "/agent"
	launch, err := programs.Program(builtin(t).Targets[name].Process).Render(scope)
	check(t, err)
	return launch
}

// render returns both forms of a target, which must have the same files.
func render(t *testing.T, name string, j job) (programs.Launch, programs.Stack) {
	t.Helper()
	stack, err := programs.Program(builtin(t).Targets[name].Container).RenderStack(j.scope(t))
	check(t, err)
	launch := renderProcess(t, name, j)
	equal(t, "the container's files", stack.Files, launch.Files)
	equal(t, "the container's reload", stack.Reload, launch.Reload)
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
