package provider_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestAccBisect(t *testing.T) {
	accept(t, func(w workspace) {
		findProgram(w.T, "haproxy")
		commits := w.commitWork(20_000, 200_000)
		w.setUp(`
			variable "target" { default = "busy" }
			variable "bad" { default = "main" }
			resource "bench_bisect" "this" {
			  target      = data.bench_spec.this.targets[var.target]
			  good        = "main~1"
			  bad         = var.bad
			  profile     = local.tiny
			  limits      = data.bench_spec.this.limits["half_cpu"]
			  cpu_profile = false
			}
			output "bisect" { value = bench_bisect.this }`)
		w.says(w.fail("plan", "-var=target=reference"), "has no git source")
		w.says(w.fail("plan", "-var=bad=."), "searches commits")
		w.says(w.fail("apply", "-auto-approve", "-var=bad=mian"), "no such branch", "Nothing was measured")
		out := w.apply()
		w.says(out, "This plan measures a bisection (busy, main~1, main, tiny)", "It takes up to 1h")
		w.omits(withoutSummary(out), "Warning")

		got := output[struct {
			Outcome, Dir string
			FirstBad     string `json:"first_bad"`
			HTMLPath     string `json:"html_path"`
			MarkdownPath string `json:"markdown_path"`
			Bisection    analysis.Bisection
		}](w, "bisect")
		if got.Outcome != "found" || got.FirstBad != commits[1] || got.Bisection.Suspects[0].Subject != "Change the work" {
			w.Errorf("got %+v", got)
		}
		if files, _ := filepath.Glob(got.Dir + "/turns/*/*.pprof"); len(files) > 0 {
			w.Errorf("it sampled %v", files)
		}
		w.says(w.run("plan"), "No changes")
		w.run("destroy", "-auto-approve")
		w.exists(got.HTMLPath, got.MarkdownPath)
	})
}

// Each night applies examples/ssh, and destroys. The second finds a loss, and bisects before the fleet goes.
func TestAccANightNamesTheCommitAndTheFunction(t *testing.T) {
	onTestFleet(t, func(w workspace, _ spec.Fleet) {
		w.beginNights("testdata/bisected")
		w.check(os.Mkdir(w.path("specs/repository"), 0o755))
		w.git("specs/repository", "init", "--initial-branch=main")
		commit := func(subject string, sources ...string) string {
			if sources != nil {
				build := exec.Command("go", append([]string{"build", "-ldflags=-s -w", "-o", "repository/signer"}, sources...)...)
				build.Dir = w.path("specs")
				if out, err := build.CombinedOutput(); err != nil {
					w.Fatalf("%v\n%s", err, out)
				}
			}
			w.git("specs/repository", "add", ".")
			w.git("specs/repository", "commit", "--allow-empty", "--message", subject)
			return w.git("specs/repository", "rev-parse", "HEAD")
		}
		commit("Sign", "main.go")
		w.apply("-var=run_id=1")
		w.run("destroy", "-auto-approve")

		culprit := commit("Audit <!channel> from 10.1.2.3", "main.go", "audit.go")
		commit("Reword")
		w.edit("specs/night.hcl", "cpu_profile = false", "cpu_profile = true")
		w.says(w.fail("apply", "-auto-approve", "-var=run_id=2"), "The gate failed", `Bisection of "signer": found`)
		w.omits(w.run("destroy", "-auto-approve"), "Warning")

		finding := fmt.Sprintf("slower since commit %.10s, and the time went to main.auditDocument", culprit)
		message := w.bench(0, "notify", "results/latest", "--history=site", "--dry-run", "--summary=summary.md")
		w.says(w.read("summary.md"), "Benchmark failed", finding)
		w.says(message, culprit[:10], "main.auditDocument")

		var latest analysis.Report
		w.check(json.Unmarshal([]byte(w.read("site/latest/report.json")), &latest))
		if b := latest.Bisections[0]; *b.FirstBad != culprit || b.Suspects[0].Subject != "Audit <!channel> from <address>" {
			w.Errorf("the history has %+v", b.Suspects)
		}
		if p := latest.CPUProfiles[0]; p.Total == nil || latest.Pairs[0].CPU.Moved[0].Name != "main.auditDocument" {
			w.Errorf("the history has the profile %v, and the pair %+v", p.Reasons, latest.Pairs[0].CPU.Moved)
		}
		w.says(w.read("site/latest/report.html"), finding)
		w.nowhere(`^site/`, "10.1.2.3")
		w.nowhere(`^site/`, "/sources/")
		w.nowhere(`^site/`, w.path("specs/repository"))
	})
}
