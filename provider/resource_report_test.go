package provider_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
)

func TestAccConfigurationsThatShareAResultsFolder(t *testing.T) {
	accept(t, func(bad workspace) {
		good, shared := workspace{T: bad.T, program: bad.program, dir: bad.TempDir()}, bad.TempDir()
		for w, target := range map[workspace]string{bad: "broken", good: "absent"} {
			w.setUp(strings.NewReplacer("SHARED", shared, "TARGET", target).Replace(`
				variable "site" { default = "first" }
				provider "bench" { results_dir = "SHARED" }
				resource "bench_run" "this" {
				  targets  = [local.TARGET, local.reference]
				  no_pairs = true
				  profile  = local.tiny
				}
				resource "bench_report" "this" { runs = [bench_run.this.dir] }
				resource "bench_publish" "this" {
				  report  = bench_report.this.json_path
				  history = var.site
				  shared  = true
				}
				resource "bench_gate" "this" {
				  report     = bench_report.this.json_path
				  depends_on = [bench_publish.this]
				}`))
		}
		wantOwn := func(name string) {
			bad.Helper()
			r, err := bench.ReadReport(name)
			bad.check(err)
			for _, result := range r.Results {
				if result.Target == "absent" {
					bad.Errorf("%s is the other configuration's", name)
				}
			}
		}
		bad.says(bad.fail("apply", "-auto-approve"), "The gate failed", "broken")
		// This plan is made before the other configuration takes the folder, and applied after.
		bad.run("plan", "-out=saved", "-var=site=second")
		good.apply("-target=bench_report.this")
		bad.says(bad.fail("apply", "saved"), "The gate failed", "broken")
		wantOwn(bad.path("second/latest/report.json"))

		out := bad.fail("apply", "-auto-approve")
		bad.says(out, "Another report has replaced this one", "The gate failed", "broken")
		bad.omits(out, "bench_run.this: Creating")
		wantOwn(filepath.Join(shared, "latest", "report.json"))
		bad.says(bad.run("plan"), "1 to add, 0 to change, 0 to destroy")

		// The first release named the file that every report in the folder writes.
		pinned, _ := filepath.Glob(filepath.Join(shared, "latest", "report-*.json"))
		state := bad.read("terraform.tfstate")
		for _, name := range pinned {
			state = strings.ReplaceAll(state, filepath.Base(name), "report.json")
		}
		bad.write("terraform.tfstate", state)
		bad.says(bad.run("plan"), "1 to add, 0 to change, 0 to destroy")
		good.apply("-target=bench_report.this")
		bad.check(os.RemoveAll(filepath.Join(shared, "runs")))
		bad.says(bad.fail("apply", "-auto-approve"), "A run's results are missing")
	})
}
