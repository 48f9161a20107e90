package bench_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/cli"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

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
