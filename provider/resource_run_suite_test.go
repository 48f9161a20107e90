package provider_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAccSuite(t *testing.T) {
	accept(t, func(w workspace) {
		w.Setenv("PATH", filepath.Dir(findProgram(w.T, "nginx"))+string(os.PathListSeparator)+os.Getenv("PATH"))
		w.setUp(`
			variable "skip" { default = "slow" }
			resource "bench_run" "this" {
			  suite     = data.bench_spec.this.suites["files"]
			  targets   = [data.bench_spec.this.targets["files"]]
			  skip      = [var.skip]
			  task_runs = 2
			  prune     = true
			}
			locals { result = bench_run.this.results["files"] }
			output "dir" { value = bench_run.this.dir }
			output "has_figure" {
			  value = {
			    startup  = local.result.instance.startup_ms != null
			    download = local.result.scenarios["download"].sustained_rps != null
			    upload   = local.result.scenarios["upload"].task.mb_per_s != null
			    missing  = local.result.scenarios["missing"].sustained_rps != null
			  }
			}`)
		w.check(os.CopyFS(w.path("specs"), os.DirFS("testdata/suite")))
		w.says(w.fail("plan", "-var=skip=slwo"), `Did you mean "slow"?`)

		w.says(w.apply(), "invalid", "404")
		want := map[string]bool{"startup": true, "download": true, "upload": true, "missing": false}
		if diff := cmp.Diff(want, output[map[string]bool](w, "has_figure")); diff != "" {
			w.Errorf("(-want +got):\n%s", diff)
		}
		if upload := w.turns(output[string](w, "dir"), 3)[1].Scenario; upload.Definition.Task.Runs != 2 {
			w.Errorf("the task has %d runs", upload.Definition.Task.Runs)
		}
		w.planNothing()

		w.edit("specs/files.hcl", `"4KiB"`, `"8KiB"`)
		w.says(w.run("plan"), "forces replacement", `size = "4KiB" -> "8KiB"`)
	})
}
