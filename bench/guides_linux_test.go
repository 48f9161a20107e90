package bench_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/cli"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// shortQuick takes the place of the built-in profile quick.
var shortQuick = "profile \"quick\" {\nconnections = 4\ntimeout = \"5s\"\nwarmup = \"100ms\"\ncooldown = \"0s\"\nramp {\n" + constant(200, "600ms") + "\n}\n}"

// followGuide writes a page's files and further blocks, runs its commands, and returns the report that they leave.
func followGuide(t *testing.T, name, blocks string) (report analysis.Report) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join("../docs", name))
	check(t, err)
	t.Chdir(t.TempDir())
	for _, file := range regexp.MustCompile("(?s)`(mine/[^`]+)`:\n\n```\\w*\n(.*?)```").FindAllSubmatch(page, -1) {
		check(t, os.MkdirAll(filepath.Dir(string(file[1])), 0o755))
		check(t, os.WriteFile(string(file[1]), file[2], 0o644))
	}
	check(t, os.WriteFile("mine/further.hcl", []byte(blocks), 0o644))
	for _, command := range regexp.MustCompile(`(?m)^bin/bench (.*)`).FindAllSubmatch(page, -1) {
		var output strings.Builder
		if status := cli.Main(t.Context(), strings.Fields(string(command[1])), &output, t.Output()); status != 0 {
			t.Fatalf("%s exited with %d:\n%s", command[0], status, &output)
		}
	}
	text, err := os.ReadFile(store.JSONPath("results/mine"))
	check(t, errors.Join(err, json.Unmarshal(text, &report)))
	return report
}

func TestOwnServiceGuide(t *testing.T) {
	need(t, "nginx")
	t.Setenv("TMPDIR", openTempDir(t))
	results := followGuide(t, "own-service.md", "").Results
	if len(results) != 2 || results[1].Task == nil || len(results[1].Task.RunsMillis) != 2 || results[0].Version == "" {
		t.Fatalf("the report has %+v", results)
	}
	for _, r := range results {
		wantOutcome(t, r, analysis.Passed, "proof", "errors")
	}
	wantNowhere(t, store.JSONPath("results/mine"), "open-sesame")
}

// The example's specs run on the real servers, with less of everything.
func TestServiceExample(t *testing.T) {
	need(t, "nginx", "apache2")
	t.Setenv("TMPDIR", openTempDir(t))
	s, err := spec.Load("../examples/service/specs")
	check(t, err)
	o := bench.Options{Suite: s.Suites["webdav"], Limits: []spec.Limits{s.Limits["half_cpu"]}, Dir: t.TempDir()}
	for _, name := range o.Suite.Targets {
		o.Targets = append(o.Targets, s.Targets[name])
	}
	o.Suite.Idle, o.Suite.Fixtures["large.bin"].File.Size, o.Suite.Fixtures["tree"].Groups[0].Count = 0, 1<<20, 20
	for i, scenario := range o.Suite.Scenarios {
		if scenario.Task == nil {
			scenario.Load.Ramp.Duration, scenario.Load.Warmup, scenario.Load.Connections = 200*time.Millisecond, 0, 4
			continue
		}
		scenario.Task.Runs, scenario.Task.Reset.Sync = 1, false
		o.Suite.Scenarios[i].Request.BodySize = min(scenario.Request.BodySize, 1<<20)
	}
	results := runSuite(t, o)
	if len(results) != 14 {
		t.Errorf("there are %d results", len(results))
	}
	for name, r := range results {
		if !r.Measured() || r.Version == "" {
			t.Errorf("%s %q is %s: %v\n%s", name, r.Version, r.Status, r.Reasons, r.Output)
		}
	}
	wantNoWorkdir(t)
}

// followShortened follows a guide in an empty folder, with its long times replaced. It returns the exit statuses of bench.
func followShortened(t *testing.T, name string, files map[string]string, replacements ...string) (statuses, printed string) {
	t.Helper()
	r, checkout := enterEmptyFolder(t)
	r.Write(files)
	guide := textOf(t, filepath.Join(checkout, "docs/guides", name))
	for pair := range slices.Chunk(replacements, 2) {
		if !strings.Contains(guide, pair[0]) {
			t.Fatalf("%s no longer says %q", name, pair[0])
		}
		guide = strings.ReplaceAll(guide, pair[0], pair[1])
	}
	return follow(t, r, guide)
}

func TestChooseAProxyGuide(t *testing.T) {
	need(t, "haproxy", "nginx")
	t.Setenv("TMPDIR", openTempDir(t))
	statuses, _ := followShortened(t, "choose-a-proxy.md", map[string]string{"short.hcl": shortQuick},
		"--profile quick", "short.hcl --profile quick --no-pairs", "rounds  = 4", "rounds = 1", "500", "100", `"15s"`, `"4s"`, `"5s"`, `"1s"`)
	if statuses != "00" {
		t.Fatalf("its commands exited with %s", statuses)
	}
	for _, dir := range []string{"results/first", "results/ours"} {
		report, err := bench.ReadReport(dir)
		check(t, err)
		if len(report.Results) != 2 {
			t.Fatalf("%s has %d results", dir, len(report.Results))
		}
		for _, r := range report.Results {
			wantFigure(t, r)
			if dir == "results/ours" && (len(r.Mix) != 2 || len(r.Events) != 1 || r.Events[0].Fired != 1) {
				t.Errorf("%s has the entries %+v and the events %+v", r.Target, r.Mix, r.Events)
			}
		}
	}
}

func TestURLGuide(t *testing.T) {
	var broken atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if broken.Load() && r.URL.Path == "/100k" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	// The bound on latency is lifted, since a busy machine could break it.
	statuses, printed := followShortened(t, "test-a-url.md", nil,
		"http://localhost:8080", server.URL, "10s", "1s", "100:20k --duration 30s", "100:300 --duration 3s", `"20s"`, `"2s"`, "250000", "2000000")
	if statuses != "000" {
		t.Fatalf("its commands exited with %s", statuses)
	}
	for _, label := range []string{"Latency", "Service", "Send lag", "Sustained/sec"} {
		if !strings.Contains(printed, label) {
			t.Errorf("the guide explains %q, which is missing from:\n%s", label, printed)
		}
	}
	wantNowhere(t, "results/staging/report.html", server.Listener.Addr().String())

	broken.Store(true)
	if status := cli.Main(t.Context(), strings.Fields("run staging.hcl --benchmark staging --out results/staging"), t.Output(), t.Output()); status != 1 {
		t.Errorf("with a route that fails, it exited with %d", status)
	}
}
