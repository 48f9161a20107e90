package spec_test

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var builtinBodies = map[string]int64{"/64": 64, "/1k": 1024, "/10k": 10240, "/100k": 102400, "/upload": 64}

// Published results rest on these values, defaults included.
func TestPinnedProfilesNeverChange(t *testing.T) {
	s := load(t)
	for _, pinned := range []spec.Profile{
		{Name: "c100", Connections: 100, Reference: spec.Reference{Rate: 2000, Band: 0.2}},
		{Name: "c1k", Connections: 1000, Reference: spec.Reference{Rate: 2000, Band: 0.2}},
		{Name: "c1k-tls", Connections: 1000, Reference: spec.Reference{Rate: 2000, Band: 0.2}, TLS: "1.3"},
		{Name: "c10k", Connections: 10000, Reference: spec.Reference{Rate: 8000, Band: 0.15}, Deadline: time.Second},
		{Name: "c1k-10k", Connections: 1000, AccessLog: true, Ramp: spec.Ramp{To: 40_000}, Request: spec.Request{Path: "/10k"}},
		{Name: "c1k-h2", Connections: 1000, TLS: "1.3", Protocol: "http2"},
		{Name: "c1k-h3", Connections: 1000, TLS: "1.3", Protocol: "http3"},
		{Name: "h2-streams", Connections: 16, TLS: "1.3", Protocol: "http2", Streams: 64},
		{Name: "grpc", Connections: 32, TLS: "1.3", Protocol: "grpc", Streams: 32, Request: spec.Request{Method: "POST", Path: "/bench.Origin/1k", BodySize: 64}},
		{Name: "websocket", Connections: 512, TLS: "1.3", Protocol: "websocket", Ramp: spec.Ramp{To: 200_000}, Request: spec.Request{Path: "/echo", BodySize: 1024}},
		{Name: "handshakes", Connections: 256, TLS: "1.3", RequestsPerConnection: 1, Ramp: spec.Ramp{From: 20, To: 10_000}, Reference: spec.Reference{Rate: 200, Band: 0.2}},
	} {
		pinned.Timeout, pinned.Warmup, pinned.Cooldown = time.Second, 2*time.Second, 8*time.Second
		pinned.Ramp = spec.Ramp{From: cmp.Or(pinned.Ramp.From, 200), To: cmp.Or(pinned.Ramp.To, 100_000), Duration: 300 * time.Second}
		pinned.Reference = cmp.Or(pinned.Reference, spec.Reference{Rate: 2000, Band: 0.2})
		pinned.Objective = spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001}
		pinned.Request.Method, pinned.Request.Path = cmp.Or(pinned.Request.Method, "GET"), cmp.Or(pinned.Request.Path, "/1k")
		pinned.Origins = spec.OriginPool{Name: "embedded", Count: 4, Bodies: builtinBodies}
		pinned.StopEarly, pinned.ErrorBudget = true, 0.01
		equal(t, s.Profiles[pinned.Name], pinned)
	}
	equal(t, s.Limits[spec.DefaultLimits], spec.Limits{Name: "one_cpu", CPUs: 1, Memory: 4 << 30, CPUPeriod: 10 * time.Millisecond})
}

func TestBuiltins(t *testing.T) {
	s := load(t)
	validateAll(t, s)
	equal(t, s.Limits["half_cpu"].CPUs, 0.5)
	equal(t, s.Profiles["upload"].Request, spec.Request{Method: "POST", Path: "/upload", BodySize: 16 << 20})
	equal(t, s.Origins["nginx"].Bodies, builtinBodies)
	equal(t, s.Fleets["local"], spec.Fleet{Name: "local"})
	equal(t, s.Targets["direct"].Kind, spec.Direct)
}

func TestDocumentedExamples(t *testing.T) {
	for _, name := range []string{"spec.md", "protocols.md", "suites.md", "containers.md", "sources.md", "benchmarks.md", "sweeps.md"} {
		page, err := os.ReadFile("../../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		examples := regexp.MustCompile("(?s)```hcl(.*?)```").FindAllSubmatch(page, -1)
		if len(examples) == 0 {
			t.Fatalf("%s has no examples", name)
		}
		for _, example := range examples {
			validateAll(t, load(t, writeFiles(t, t.TempDir(), files{"a.hcl": string(example[1])})))
		}
	}
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/spec.md")
	if err != nil {
		t.Fatal(err)
	}
	listed := regexp.MustCompile("### Functions\n[^`]*```([^`]*)```").FindSubmatch(page)
	equal(t, strings.Fields(string(listed[1])), slices.Sorted(maps.Keys(eval.Context(nil).Functions)))
}

// validateAll checks that Validate accepts what Load did.
func validateAll(t *testing.T, s *spec.Spec) {
	t.Helper()
	validateEach(t, s.Profiles)
	validateEach(t, s.Limits)
	validateEach(t, s.Targets)
	validateEach(t, s.Fleets)
	validateEach(t, s.Suites)
}

func validateEach[T interface{ Validate() error }](t *testing.T, values map[string]T) {
	t.Helper()
	for _, value := range values {
		if err := value.Validate(); err != nil {
			t.Error(err)
		}
	}
}
