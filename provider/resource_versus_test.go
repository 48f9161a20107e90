package provider_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

type versusOutput struct {
	analysis.Ratio
	Dir, Description string
	HTMLPath         string `json:"html_path"`
	JSONPath         string `json:"json_path"`
	MarkdownPath     string `json:"markdown_path"`
	Pair             pairOutput
}

type pairOutput struct {
	analysis.Pair
	Measured     bool
	BaseCommit   string `json:"base_commit"`
	TargetCommit string `json:"target_commit"`
}

// git runs a subcommand in a folder of the workspace, and returns what it prints.
func (w workspace) git(dir string, args ...string) string {
	w.Helper()
	cmd := exec.Command(findProgram(w.T, "git"), append([]string{"-C", w.path(dir), "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commitWork gives the target busy a repository with one commit for each number of steps per request, and returns their IDs.
func (w workspace) commitWork(steps ...int) (commits []string) {
	git := func(args ...string) string { return w.git("repository", args...) }
	w.Setenv("XDG_CACHE_HOME", w.TempDir()) // for the checkouts
	w.check(os.CopyFS(w.path("specs"), os.DirFS("testdata/versus")))
	w.edit("specs/busy.hcl", "REPOSITORY", w.path("repository"))
	w.check(os.Mkdir(w.path("repository"), 0o755))
	git("init", "--initial-branch=main")
	for _, n := range steps {
		w.write("repository/work.lua", fmt.Sprintf("core.register_action('work', {'http-req'}, function() for i = 1, %d do end end)", n))
		git("add", ".")
		git("commit", "--message=Change the work")
		commits = append(commits, git("rev-parse", "HEAD"))
	}
	return commits
}

// The new ref does several times the work, which no noise can hide.
func TestAccVersusFindsARegression(t *testing.T) {
	accept(t, func(w workspace) {
		findProgram(w.T, "haproxy")
		commits := w.commitWork(20_000, 200_000)
		w.setUp(`
			variable "allowed" { default = 0.05 }
			resource "bench_versus" "this" {
			  targets    = [data.bench_spec.this.targets["busy"]]
			  refs       = ["main~1", "main"]
			  profile    = local.tiny
			  limits     = data.bench_spec.this.limits["half_cpu"]
			  min_effect = 0.1
			}
			resource "bench_report" "this" { runs = [bench_versus.this.dir] }
			output "versus" { value = bench_versus.this }
			output "report" { value = [bench_report.this.html_path, bench_report.this.json_path, bench_report.this.markdown_path] }`)
		w.says(w.apply(), `Warning: Target "busy@main" against "busy@main~1": regressed`)

		got, report := output[versusOutput](w, "versus"), output[[]string](w, "report")
		if got.Finding != analysis.Regressed || got.High == nil || !(*got.Low <= *got.Change && *got.Change <= *got.High && *got.High < 0) {
			w.Fatalf("got %s: %s, %v", got.Finding, got.Description, got.Pair.Reasons)
		}
		if p := got.Pair; !p.Measured || p.BaseCommit != commits[0] || p.TargetCommit != commits[1] || p.Limits != "half_cpu" || p.MinEffect != 0.1 {
			w.Errorf("the pair of %v is %+v", commits, p)
		}
		for _, name := range []string{got.JSONPath, report[1]} {
			stored, err := bench.ReadReport(name)
			w.check(err)
			if len(stored.Pairs) != 1 || *stored.Pairs[0].Change != *got.Change || stored.Pairs[0].Description != got.Description {
				w.Errorf("%s does not hold the pair of the state: %+v", name, stored.Pairs)
			}
		}
		// That is where bench watch looks.
		if filepath.Dir(got.Dir) != w.path("results/runs") {
			w.Errorf("dir is %s", got.Dir)
		}
		w.exists(filepath.Join(got.Dir, "progress.json"))

		w.write("gate.tf", `resource "bench_gate" "this" {
		  report         = bench_versus.this.json_path
		  max_regression = var.allowed
		  metrics        = ["sustained_rps"]
		}`)
		out := w.fail("apply", "-auto-approve")
		w.says(out, "1 to add, 0 to change, 0 to destroy", "The gate failed", "busy@main")
		w.says(w.apply("-var=allowed=0.99"), "1 added, 0 changed, 0 destroyed")

		w.run("destroy", "-auto-approve")
		w.exists(append(report, got.HTMLPath, got.JSONPath, got.MarkdownPath)...)
	})
}

func TestAccVersusKeepsASideThatFailedAsData(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			variable "id" { default = "one" }
			resource "bench_fleet" "this" {}
			resource "terraform_data" "late" { input = { target = local.broken, profile = local.tiny, share = 0.02, time = "10s" } }
			resource "bench_versus" "this" {
			  fleet      = bench_fleet.this.handle
			  targets    = [local.reference, terraform_data.late.output.target]
			  profile    = terraform_data.late.output.profile
			  min_effect = terraform_data.late.output.share
			  max_time   = terraform_data.late.output.time
			  triggers   = { id = var.id }
			}
			resource "bench_gate" "this" { report = bench_versus.this.json_path }
			output "versus" { value = bench_versus.this }`)
		w.says(w.fail("apply", "-auto-approve"), "bench_versus.this: Creation complete",
			`Warning: Target "broken": failed`, "no such setting", `Warning: Target "broken" against "reference": inconclusive`, "The gate failed")

		got := output[versusOutput](w, "versus")
		if got.Finding != analysis.Inconclusive || got.Change != nil || got.Pair.Measured || got.Pair.MinEffect != 0.02 || got.Pair.Reason(analysis.SideFailed) == "" {
			w.Errorf("got %+v", got)
		}
		plan := w.run("plan", "-var=id=two")
		w.says(plan, "bench_versus.this must be replaced", `"id" = "one" -> "two"`)
		if lines := strings.Count(plan[strings.Index(plan, "-/+ resource"):strings.Index(plan, "Plan:")], "\n"); lines > 48 {
			w.Errorf("one changed trigger takes %d lines:\n%s", lines, plan)
		}

		w.check(os.RemoveAll(got.Dir))
		w.says(w.run("plan"), "Warning: The results folder is missing", "bench_gate.this will be created", "1 to add, 0 to change, 0 to destroy")
	})
}

func TestAccPairingMistakesFailThePlan(t *testing.T) {
	const two, one = "targets = [local.absent, local.broken]\n", "targets = [local.absent]\n"
	type fault struct{ resource, arguments, want string }
	// These show before the spec is read, and Terraform then goes no further.
	early := []fault{
		{"versus", "targets = [local.late.target]", "There is one target and no refs"},
		{"versus", two + `refs = [local.late.text, "b"]`, "There are two targets, and refs too"},
		{"versus", one + `refs = ["a", "b", "c"]`, "refs list must contain at least 1 elements and at most 2"},
	}
	later := []fault{
		{"versus", "targets = values(data.bench_spec.this.targets)", "at most 2 elements"},
		{"versus", "targets = [local.broken]\nrefs = [local.late.text, \"b\"]\nfleet = local.late.text", `"broken" has no refs, since it has no git source`},
		{"versus", `targets = [local.absent, merge(local.broken, { name = "absent" })]`, `"absent" is named twice`},
		{"versus", two + "min_effect = local.tiny.connections", "min_effect is 8, but must be a share"},
		{"versus", two + "max_time = local.tiny.name", `max_time: "tiny" is not a duration`},
		{"run", one + "min_effect = local.tiny.connections * 0", "min_effect is 0, but must be a share"},
		{"run", one + "max_time = local.tiny.cooldown", `max_time is "0s", but must be more than 0`},
		{"run", one + "baselines = { abesnt = local.broken }\nfleet = local.late.text\nmax_time = local.late.text", `baseline for "abesnt", which is not a target`},
		{"run", one + `baselines = { absent = merge(local.broken, { kind = "proxi" }) }`, `Invalid baselines["absent"]`},
		{"run", one + `baseline_refs = { absent = local.late.text }`, `"absent" has no git source`},
	}
	accept(t, func(w workspace) {
		w.setUp(`
			resource "terraform_data" "late" { input = { text = "a", target = local.absent } }
			locals { late = terraform_data.late.output }`)
		for _, faults := range [][]fault{early, later} {
			var config strings.Builder
			for i, f := range faults {
				fmt.Fprintf(&config, "resource \"bench_%s\" \"fault%d\" {\nprofile = local.tiny\n%s\n}\n", f.resource, i, f.arguments)
			}
			w.write("faults.tf", config.String())
			plan := w.fail("plan")
			for _, f := range faults {
				w.says(plan, f.want)
			}
		}
	})
}
