package provider_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

type runOutput struct {
	Dir     string
	Results map[string]map[string]any
}

// measured requires a finished turn of the tiny profile, whatever its speed.
func (w workspace) measured(turn storedTurn) {
	w.Helper()
	counts := result.Merge(turn.windows...).Counts
	if turn.Ending != "completed" || counts.Scheduled != 300 || counts.OK == 0 {
		w.Errorf("%s ended %q (%s) with %+v, want 300 scheduled", turn.Target, turn.Ending, turn.Cause, counts)
	}
}

func TestAccRun(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			resource "bench_run" "this" {
			  targets  = [local.broken, local.reference, local.absent]
			  no_pairs = true
			  profile  = merge(local.tiny, { connections = 4 })

			  lifecycle {
			    postcondition {
			      condition     = contains(["ok", "degraded"], self.results["reference"].status)
			      error_message = jsonencode(self.results["reference"].reasons)
			    }
			  }
			}
			resource "terraform_data" "each" {
			  for_each = bench_run.this.results
			  input    = each.value.status
			}
			resource "bench_report" "this" { runs = [bench_run.this.dir] }
			output "run" { value = { dir = bench_run.this.dir, results = bench_run.this.results } }
			output "report" { value = [bench_report.this.html_path, bench_report.this.json_path] }`)
		w.says(w.apply(), `Warning: Target "broken": failed`, "exit status 3", "no such setting", `Warning: Target "absent": skipped`)

		run, report := output[runOutput](w, "run"), output[[]string](w, "report")
		if !regexp.MustCompile(`^` + regexp.QuoteMeta(w.path("results/runs")) + `/\d{8}T\d{6}Z-\w+$`).MatchString(run.Dir) {
			w.Errorf("dir is %s", run.Dir)
		}
		pinned, _ := filepath.Match(w.path("results/latest/report-*.json"), report[1])
		if report[0] != w.path("results/latest/report.html") || !pinned {
			w.Errorf("the report is %v", report)
		}
		for _, name := range []string{"rank", "version", "fingerprint", "sustained_rps", "bottleneck", "peak_memory_bytes"} {
			if run.Results["reference"][name] == nil {
				w.Errorf("reference has no %s: %v", name, run.Results["reference"])
			}
		}
		for _, name := range []string{"rank", "sustained_rps", "slo_rps", "latency_us", "cpu_per_request_us"} {
			if value, ok := run.Results["broken"][name]; !ok || value != nil {
				w.Errorf("broken has %s = %v, want null", name, value)
			}
		}
		for _, turn := range w.turns(run.Dir, 3) {
			if turn.Profile.Connections != 4 || turn.Limits.Name != "one_cpu" {
				w.Errorf("%s ran with %d connections and limits %q", turn.Target, turn.Profile.Connections, turn.Limits.Name)
			}
			if turn.Target == "reference" {
				w.measured(turn)
			}
		}
		w.omits(w.planNothing(), "Warning")

		w.run("destroy", "-auto-approve")
		w.turns(run.Dir, 3)
		w.exists(report...)
	})
}

func TestAccRunsTakeTurns(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			resource "bench_fleet" "this" {}
			resource "bench_run" "a" {
			  fleet   = bench_fleet.this.handle
			  targets = [local.reference]
			  profile = local.tiny
			}
			resource "bench_run" "b" {
			  targets = [local.reference]
			  profile = local.tiny
			  limits  = data.bench_spec.this.limits["half_cpu"]
			}
			resource "bench_report" "this" {
			  runs = [bench_run.a.dir, bench_run.b.dir]
			  dir  = "both"
			}
			output "report" { value = bench_report.this.html_path }`)
		w.apply("-parallelism=10")

		if got, want := output[string](w, "report"), w.path("both/report.html"); got != want {
			w.Errorf("the report is %s, want %s", got, want)
		}
		turns := w.turns(w.path("both"), 2)
		slices.SortFunc(turns, func(a, b storedTurn) int { return a.Started.Compare(b.Started) })
		w.measured(turns[0])
		w.measured(turns[1])
		if end := turns[0].Stages[0].Start.Add(turns[0].Stages[0].Elapsed); turns[1].Started.Before(end) {
			w.Errorf("the second turn began at %v, before the first ended at %v", turns[1].Started, end)
		}
	})
}

func TestAccMissingResults(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			resource "bench_run" "this" {
			  targets = [local.absent]
			  profile = local.tiny
			}
			resource "bench_report" "this" { runs = [bench_run.this.dir] }`)
		w.apply()

		w.check(os.RemoveAll(w.path("results/latest")))
		w.says(w.apply(), "bench_report.this will be created", "1 added, 0 changed, 0 destroyed")
		w.exists(w.path("results/latest/report.html"))

		w.check(os.RemoveAll(w.path("results")))
		w.says(w.planNothing(), "Warning: The results folder is missing", "Warning: The report is missing")
		w.says(w.fail("apply", "-auto-approve", "-replace=bench_report.this"), "A run's results are missing", "triggers")
	})
}

func TestAccInterrupt(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			resource "bench_run" "this" {
			  targets = [local.reference]
			  profile = merge(local.tiny, { ramp = merge(local.tiny.ramp, { duration = "2m" }) })
			}`)
		var out bytes.Buffer
		apply := w.command("apply", "-auto-approve")
		apply.Stdout, apply.Stderr = &out, &out
		w.check(apply.Start())
		exited := make(chan error, 1)
		go func() { exited <- apply.Wait() }()

		var dir string
		for dir == "" {
			select {
			case err := <-exited:
				w.Fatalf("apply ended before its ramp began: %v\n%s", err, &out)
			case <-time.After(100 * time.Millisecond):
				dir = w.rampingRun()
			}
		}
		w.check(apply.Process.Signal(os.Interrupt))
		if err := <-exited; err == nil {
			w.Error("an interrupted apply succeeded")
		}

		w.says(out.String(), "The run was interrupted", dir)
		if turn := w.turns(dir, 1)[0]; turn.Ending != "interrupted" || len(turn.windows) == 0 {
			w.Errorf("the turn ended %q with %d windows", turn.Ending, len(turn.windows))
		}
		w.omits(w.read("terraform.tfstate"), `"bench_run"`)
	})
}

// rampingRun returns the folder of a run that has stored a window, if there is one.
func (w workspace) rampingRun() string {
	dirs, _ := filepath.Glob(w.path("results/runs/*"))
	for _, dir := range dirs {
		if turns, _ := readTurns(dir); len(turns) > 0 && len(turns[0].windows) > 0 {
			return dir
		}
	}
	return ""
}

func TestAccNamedAgent(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			provider "bench" { agent = "./no-such-agent" }
			resource "bench_run" "this" {
			  targets = [local.reference]
			  profile = local.tiny
			}`)
		w.says(w.fail("apply", "-auto-approve"), "no-such-agent")
	})
}

// The targets are skipped, so this shows without any load which pairs a run makes.
func TestAccRunPairsItsBaselines(t *testing.T) {
	accept(t, func(w workspace) {
		w.commitWork(1)
		w.edit("specs/busy.hcl", `requires = ["haproxy", `, `requires = ["bench-test-absent-proxy", `)
		w.setUp(`
			resource "terraform_data" "late" { input = merge(local.absent, { name = "old" }) }
			resource "bench_run" "this" {
			  targets       = [local.absent, data.bench_spec.this.targets["busy"]]
			  profile       = local.tiny
			  no_pairs      = true
			  baselines     = { absent = terraform_data.late.output }
			  baseline_refs = { busy = "main" }
			  history       = "site"
			  min_effect    = 0.02
			  max_time      = "10s"
			}
			output "pairs" { value = { for pair in bench_run.this.pairs : pair.target => pair } }`)
		w.says(w.apply(), `Warning: Target "old": skipped`)

		pairs := output[map[string]pairOutput](w, "pairs")
		for target, base := range map[string]string{"absent": "old", "busy": "busy@main"} {
			if p := pairs[target]; p.Base != base || p.MinEffect != 0.02 || p.Measured || p.Ranking {
				w.Errorf("the pair of %s is %+v", target, p)
			}
		}
		w.planNothing()
	})
}
