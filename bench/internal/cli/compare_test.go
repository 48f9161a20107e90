package cli

import (
	"os"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// storedRounds stores a run of closed loops, in which each target answers about its rate. One without a rate crashes.
func storedRounds(t *testing.T, rounds, connections int, rates map[string]int64) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	run, err := store.Create(dir)
	must(err)
	for round := range rounds {
		for target, rate := range rates {
			turn := store.Turn{Target: target, Round: round + 1, External: true, Started: time.Now(), Ending: store.Completed, Profile: &spec.Profile{Name: "p", Connections: connections}}
			closed := result.Schedule{Closed: true}
			turn.Stages = []store.Stage{{Plan: stage.Stage{Schedule: closed}, Load: result.Load{Offered: closed}}}
			if rate == 0 {
				turn.Ending = store.Crashed
			}
			writer, err := run.Begin(turn)
			must(err)
			ok := rate/10 + int64(round)
			must(writer.AddWindows(turn.Stages, result.Window{Counts: result.Counts{Scheduled: ok, Sent: ok, OK: ok}}))
		}
	}
	must(run.Close())
	return dir
}

func TestCompare(t *testing.T) {
	old := storedRounds(t, 4, 8, map[string]int64{"a": 10000, "b": 8000})
	slower := storedRounds(t, 4, 8, map[string]int64{"a": 9000, "b": 8000})
	brief := storedRounds(t, 3, 8, map[string]int64{"a": 1000})
	rendered, err := bench.Report(storedRounds(t, 4, 8, map[string]int64{"a": 10000}))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		status int
		says   string
		args   []string
	}{
		{exitFine, "4 unchanged", []string{old, old}},
		{exitFailed, "1 regressed, 3 unchanged", []string{old, slower}},
		{exitFine, "1 improved", []string{slower, old}},
		{exitFine, "over 20%", []string{old, slower, "--min-effect", "20%"}},
		{exitFailed, "over 0%", []string{old, slower, "--min-effect", "0"}},
		{exitFine, "Too few rounds to tell", []string{old, brief}},
		{exitFine, "Of 2 figures: 2 unchanged", []string{old, slower, "--metric", "error_rate,knee_rps"}},
		{exitUsage, `no metric is named "knee"`, []string{old, slower, "--metric", "knee"}},
		{exitFailed, "a (p) failed", []string{old, storedRounds(t, 1, 8, map[string]int64{"a": 0})}},
		{exitFailed, "b against a", []string{old, "--target", "a,b"}},
		{exitFine, "+12.5%", []string{old, slower, "--target", "b,a"}},
		{exitFine, "Of 2 figures: 2 unchanged", []string{old, slower, "--target", "b"}},
		{exitFailed, "| regressed |", []string{rendered.JSONPath, slower, "--format", "markdown"}},
		{exitFailed, `"finding": "regressed"`, []string{old, slower, "--format", "json"}},
		{exitFailed, "BenchmarkRun/target=a/profile=p 1 9030 req/s", []string{old, slower, "--format", "benchmark"}},
		{exitUsage, "profile.connections (8, then 16)", []string{old, storedRounds(t, 1, 16, map[string]int64{"a": 10})}},
		{exitUsage, "name a second run", []string{old}},
		{exitUsage, `no target "c"; it has a, b`, []string{old, "--target", "a,c"}},
		{exitUsage, `no target "c"`, []string{old, "--target", "a,b,c"}},
		{exitUsage, "one of benchmark, json, markdown, table", []string{old, old, "--format", "csv"}},
		{exitUsage, "write 5% or", []string{old, old, "--min-effect", "5"}},
		{exitUsage, "is not a results folder", []string{old, t.TempDir()}},
	} {
		stdout, stderr := exits(t, test.status, append([]string{"compare"}, test.args...)...)
		says(t, stdout+stderr, test.says)
	}
	if _, err := os.Stat(store.JSONPath(old)); err == nil {
		t.Error("comparing wrote into a run's folder")
	}
}
