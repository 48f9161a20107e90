package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestMain(m *testing.M) {
	bench.RunAgentIfAsked()
	goleak.VerifyTestMain(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSpecsAgainstStandIns(t *testing.T) {
	testengine.RunBridged(t, func(t *testing.T) {
		importImages(t)
		t.Run("panels", testPanels)
		t.Run("daemons", testDaemons)
		t.Run("wrong replies", testWrongReplies)
	})
}

// shortRun takes a suite and its group of targets, and changes only how long the scenarios last.
func shortRun(t *testing.T, s *spec.Spec, name string) bench.Options {
	suite := s.Suites[name]
	suite.Settle, suite.Idle = 0, 200*time.Millisecond
	for _, c := range suite.Scenarios {
		if c.Task != nil {
			c.Task.Runs = 1
		} else {
			c.Load.Warmup, c.Load.Ramp.Duration, c.Load.Requests = 0, 0, 64
		}
	}
	o := bench.Options{Suite: suite, Limits: []spec.Limits{s.Limits["one_cpu"]}, Fleet: spec.Fleet{NoPull: true}, Dir: t.TempDir(), Prune: true}
	for _, target := range suite.Targets {
		o.Targets = append(o.Targets, s.Targets[target])
	}
	return o
}

// run requires a result for each target and scenario, and that nothing is left behind.
func run(t *testing.T, o bench.Options) []analysis.Result {
	t.Helper()
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	report, err := bench.Run(t.Context(), o)
	must(t, err)
	if want := len(o.Targets) * len(o.Suite.Scenarios); len(report.Results) != want {
		t.Errorf("%d results, not %d", len(report.Results), want)
	}
	files, err := filepath.Glob(scratch + "/*/*")
	if left := append(testengine.Leftovers(t), files...); len(left) > 0 || err != nil {
		t.Errorf("left behind: %q, %v", left, err)
	}
	return report.Results
}

func load(t *testing.T, paths ...string) *spec.Spec {
	t.Helper()
	s, err := spec.Load(paths...)
	must(t, err)
	return s
}

func loadText(t *testing.T, text string) *spec.Spec {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.hcl")
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return load(t, path)
}

func wantFigures(t *testing.T, r analysis.Result) bool {
	t.Helper()
	if !r.Measured() || r.Version != version || r.Task == nil && (r.SustainedRPS == nil || r.Counts.OK != 64) {
		t.Errorf("%s %q, %s: %s %v, with %+v\n%s", r.Target, r.Version, r.Scenario, r.Status, r.Reasons, r.Counts, r.Output)
		return false
	}
	return true
}

func testPanels(t *testing.T) {
	sides := map[string]string{}
	for _, r := range run(t, shortRun(t, load(t), "panels")) {
		if !wantFigures(t, r) {
			continue
		}
		sides[r.Target] = strings.Join(slices.Sorted(maps.Keys(r.Services.Sides)), " ")
		if ranked := r.Rank != nil; ranked == (r.Scenario == "settings") {
			t.Errorf("%s, %s: ranked is %v", r.Target, r.Scenario, ranked)
		}
	}
	want := map[string]string{"pterodactyl": "cache database", "hydrodactyl": "cache database", "featherpanel": "mysql redis", "pelican": ""}
	if !maps.Equal(sides, want) {
		t.Errorf("the side services are %q", sides)
	}
}

// shrink cuts a suite's files down in number and size, so that every scenario can run on every target.
func shrink(t *testing.T, suite spec.Suite) {
	const files, size = 50, 16 << 10
	for i, c := range suite.Scenarios {
		suite.Scenarios[i].Request.BodySize = min(c.Request.BodySize, size)
		if length := c.Reply.JSONLength; length != nil {
			if listed := suite.Fixtures[c.Fixtures[0]].Groups[0].Count; *length != listed {
				t.Errorf("%s expects %d of %d files", c.Name, *length, listed)
			}
			*length = files
		}
	}
	for _, f := range suite.Fixtures {
		if f.File != nil {
			f.File.Size = min(f.File.Size, size)
		}
		for i, group := range f.Groups {
			f.Groups[i].Count, f.Groups[i].Size = min(group.Count, files), min(group.Size, size)
		}
	}
}

func testDaemons(t *testing.T) {
	o := shortRun(t, load(t), "daemons")
	if len(o.Targets) != 3 || len(o.Suite.Scenarios) != 20 {
		t.Errorf("the suite has %d targets and %d scenarios", len(o.Targets), len(o.Suite.Scenarios))
	}
	shrink(t, o.Suite)
	for _, r := range run(t, o) {
		if ranked := r.Rank != nil; r.Measured() && ranked == (r.Scenario == "system") {
			t.Errorf("%s, %s: ranked is %v", r.Target, r.Scenario, ranked)
		}
		if r.Target == "pterodactyl-wings" && r.Scenario == "compress-zip-100m" {
			if r.Status != analysis.Skipped || !strings.Contains(fmt.Sprint(r.Reasons), "only tar.gz") {
				t.Errorf("%s, %s: %s %v", r.Target, r.Scenario, r.Status, r.Reasons)
			}
		} else if wantFigures(t, r) && strings.Contains(r.Scenario, "compress") {
			if size := r.Task.OutputSize; size == nil || *size == 0 || r.Task.MBps == nil {
				t.Errorf("%s, %s: %+v", r.Target, r.Scenario, r.Task)
			}
		}
	}
}

const wrongSpec = `
target "limited" {
  extends = "pterodactyl"
  vars    = { env = { RECAPTCHA_ENABLED = "false", APP_API_CLIENT_RATELIMIT = "10" } }
}

suite "wrong" {
  targets = ["limited"]
  %s
}`

func testWrongReplies(t *testing.T) {
	// Only the scenario "account" is given the session's cookies.
	cases := map[string]struct{ path, want string }{
		"account":   {"/api/client/account", "status 429 (a rate limiter"},
		"anonymous": {"/api/client/account", "status 302 (a redirect"},
		"misspelt":  {"/api/klient", "status 404 (the path"},
	}
	var scenarios string
	for name, c := range cases {
		scenarios += fmt.Sprintf("scenario %q {\nrequest { path = %q }\nload {\nconnections = 4\nduration = \"1s\"\n}\n}\n", name, c.path)
	}
	o := shortRun(t, loadText(t, fmt.Sprintf(wrongSpec, scenarios)), "wrong")
	results := run(t, o)
	page, err := os.ReadFile(filepath.Join(o.Dir, "report.html"))
	must(t, err)
	for _, r := range results {
		reasons, want := fmt.Sprint(r.Reasons), cases[r.Scenario].want
		if r.Measured() || r.SustainedRPS != nil || r.Rank != nil || r.Counts.OK > 10 || !strings.Contains(reasons, want) || !strings.Contains(string(page), want) {
			t.Errorf("%s: %s %s, with %+v", r.Scenario, r.Status, reasons, r.Counts)
		}
	}
}

func TestTheManualsExampleChangesOnlyTheImage(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/panels.md")
	must(t, err)
	_, example, _ := strings.Cut(string(page), "```hcl\n")
	example, _, _ = strings.Cut(example, "```")
	s := loadText(t, example)
	scope := programs.Scope{Listen: programs.Endpoint{Host: "127.0.0.1", Port: 8080}}
	want, err := programs.Program(s.Targets["pelican"].Container).RenderStack(scope)
	must(t, err)
	got, err := programs.Program(s.Targets["pelican-next"].Container).RenderStack(scope)
	must(t, err)
	want.Target.Image = "pelican:next"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTreesHaveTheirPublishedSizes(t *testing.T) {
	fixtures := load(t).Suites["daemons"].Fixtures
	for name, want := range map[string][2]int64{"tree-100m": {2_061, 104_660_992}, "tree-1g": {21_694, 1_073_774_592}, "tree-many": {50_000, 12_800_000}} {
		got := [2]int64{0, fixture.Size(name, fixtures)}
		for _, group := range fixtures[name].Groups {
			got[0] += int64(group.Count)
		}
		if got != want {
			t.Errorf("%s has %d files and %d bytes", name, got[0], got[1])
		}
	}
}
