package provider_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const nightly = `
target "variants" {
  extends  = "absent"
  for_each = ["a", "b"]
  description = each.key
}

fleet "lab" {
  host "load" {
    role    = "generator"
    address = "192.0.2.1"
  }
  host "proxy" {
    role    = "target"
    address = "192.0.2.2"
  }
}

benchmark "nightly" {
  description = "Every night"
  targets     = ["reference", "variants"]
  profile     = "tiny"
  fleet       = "local"
  no_pairs    = true

  gate {
    threshold {
      target = "reference"
      metric = "sustained_rps"
      min    = 1
    }
  }
}
`

// manualConfiguration writes the complete configuration of docs/benchmarks.md, and returns that page's further one.
func (w workspace) manualConfiguration() (action string) {
	manual, err := os.ReadFile("../docs/benchmarks.md")
	w.check(err)
	blocks := regexp.MustCompile("(?s)```terraform\n(.*?)```").FindAllSubmatch(manual, -1)
	if lines := len(regexp.MustCompile(`(?m)^.`).FindAll(blocks[0][1], -1)); lines > 15 {
		w.Errorf("a complete configuration has %d lines", lines)
	}
	w.check(os.CopyFS(w.dir, os.DirFS("testdata/base/specs")))
	w.write("bench.hcl", w.read("test.hcl")+nightly)
	w.write("main.tf", string(blocks[0][1]))
	w.write("outputs.tf", `
		output "dir" { value = bench_run.this.dir }
		output "keys" { value = keys(bench_run.this.results) }`)
	w.init()
	return string(blocks[1][1])
}

// ending returns the last 20 lines of a plan as a person gets it, with Terraform's closing note.
func (w workspace) ending() string {
	cmd := w.command("plan")
	cmd.Env = slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, "TF_IN_AUTOMATION=") })
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%v\n%s", err, out)
	}
	lines := slices.Collect(strings.Lines(string(out)))
	return strings.Join(lines[max(len(lines)-20, 0):], "")
}

func TestAccBenchmark(t *testing.T) {
	accept(t, func(w workspace) {
		w.manualConfiguration()
		plan := w.run("plan")
		w.says(plan, `This plan measures benchmark "nightly"`, "It takes 3 turns, about 6 s.", `keys = [ + "reference", + "variants-a", + "variants-b", ]`)
		for _, text := range []string{"workers 1", `command = ["bench-test-absent-proxy"`} {
			if n := strings.Count(plan, text); n != 1 {
				w.Errorf("the plan has %q %d times", text, n)
			}
		}
		w.apply()
		first := output[string](w, "dir")
		w.turns(first, 3)
		w.omits(w.planNothing(), "Warning")

		// The gate judges the stored run again, and nothing is measured.
		w.edit("bench.hcl", "min    = 1", "min    = 1000000")
		w.edit("bench.hcl", "Every night", "Each night")
		w.edit("bench.hcl", "description = each.key", "description = upper(each.key)")
		out := w.fail("apply", "-auto-approve")
		w.says(out, "1 to add, 1 to change, 1 to destroy", "tiny offers at most 400 req/s", "The gate failed", "the minimum of 1,000,000 req/s")
		w.omits(out, "This plan measures", "bench_run.this: Creating")
		w.edit("bench.hcl", "min    = 1000000", "min    = 1")

		w.edit("bench.hcl", "connections = 8", "connections = 9")
		w.says(w.ending(), `This plan measures benchmark "nightly"`, `profile "tiny": connections = 8 -> 9`,
			"It breaks the trends of reference, variants-a and variants-b under tiny (one_cpu)", "It takes 3 turns")
		w.edit("bench.hcl", "connections = 9", "connections = 8")

		w.edit("proxy.conf.tftpl", "workers 1", "workers 2")
		w.says(w.ending(), `target "variants-a", target "variants-b": proxy.conf.tftpl - workers 1 + workers 2 It breaks no trend:`)
		w.edit("proxy.conf.tftpl", "workers 2", "workers 1")

		w.write("late.tf", `resource "terraform_data" "late" {}`)
		w.write("late_override.tf", `data "bench_spec" "this" { paths = [trimsuffix("bench.hcl", terraform_data.late.id)] }`)
		w.says(w.ending(), "{ benchmark = (known after apply) Some of its arguments")
		w.check(errors.Join(os.Remove(w.path("late.tf")), os.Remove(w.path("late_override.tf"))))

		if plan := w.run("plan", "-replace=bench_run.this"); strings.Count(plan, "This plan measures") != 1 {
			w.Errorf("no summary, or several, in:\n%s", plan)
		}

		w.edit("main.tf", `paths = ["bench.hcl"] }`, "\npaths = [\"bench.hcl\"]\nvars = { \"reference:workers\" = 2 }\n}")
		w.edit("bench.hcl", `profile     = "tiny"`, "profile = \"tiny\"\nlimits = [\"one_cpu\", \"half_cpu\"]")
		w.edit("bench.hcl", `"reference", "variants"`, `"reference"`)
		w.says(w.apply(), `target "reference": vars.workers = 1 -> 2`, `limits = "one_cpu" -> "one_cpu", "half_cpu"`, "It ends the trends of variants-a and variants-b")
		w.says(strings.Join(output[[]string](w, "keys"), " "), "reference/half_cpu reference/one_cpu")
		w.turns(first, 3)
		w.run("destroy", "-auto-approve")
	})
}

func TestAccWhatThePlanKnows(t *testing.T) {
	accept(t, func(w workspace) {
		w.manualConfiguration()
		fails := func(file, from, to string, texts ...string) {
			w.Helper()
			w.edit(file, from, to)
			w.says(w.fail("plan"), texts...)
			w.edit(file, to, from)
		}
		fails("bench.hcl", `target = "reference"`, `taget = "reference"`, "bench.hcl:", `Did you mean "target"?`)
		fails("bench.hcl", `"sustained_rps"`, `"reload_ms"`, "can never be met")
		fails("main.tf", "benchmark = local.benchmark\n  fleet ", "targets = local.benchmark.targets\nprofile = local.benchmark.profile[0]\nfleet ", "A benchmark's target cannot be used alone")
		fails("main.tf", "fleet     = bench_fleet.this.handle", "rounds = 2", `"rounds" cannot be specified when "benchmark" is specified`)
		fails("main.tf", "report    =", `thresholds = [{ taget = "a", metric = "p99_us", max = bench_run.this.results["reference"].rank }]`+"\nreport =", `thresholds[0] has the key "taget"`)

		w.write("more.tf", `
			resource "bench_publish" "this" {
			  report  = bench_report.this.json_path
			  history = "site"
			}
			resource "bench_gate" "own" {
			  report         = bench_report.this.json_path
			  max_regression = 0.1
			  thresholds     = [{ target = "ngnix", metric = "p99_us", max = 1 }, { metric = "startup_ms", max = 1 }]
			}`)
		w.says(w.run("plan"), "This run will not be published", "The gate will fail", `names the target "ngnix"`, "startup_ms can never be met", "nothing to judge them against")
		w.edit("bench.hcl", `fleet       = "local"`, `fleet = "lab"`)
		w.omits(w.run("plan"), "will not be published")
		fails("main.tf", "spec = local.benchmark.fleet", `name = "here"`, `it names the fleet "lab", and the one that it was given is this machine`)

		// An error here would also stop the destroy of machines that were unknown at first.
		w.edit("bench.hcl", `fleet = "lab"`, `fleet = "local"`)
		w.edit("main.tf", "spec = local.benchmark.fleet", `spec = data.bench_spec.this.fleets["lab"]`)
		w.says(w.run("plan"), "Apply will refuse this fleet", `it names the fleet "local", and the one that it was given has other hosts`)
		w.edit("main.tf", `spec = data.bench_spec.this.fleets["lab"]`, "spec = local.benchmark.fleet")

		w.write("more.tf", `
			resource "bench_run" "more" {
			  for_each  = { few = 2, many = 50 }
			  benchmark = merge(local.benchmark, { rounds = each.value })
			}`)
		w.says(w.run("plan"), "It takes 3 turns", "It takes 6 turns", "It takes 150 turns")

		// Nothing is known of a benchmark that is read at apply.
		w.write("more.tf", `resource "terraform_data" "late" { input = "bench.hcl" }`)
		w.edit("main.tf", `["bench.hcl"]`, "[terraform_data.late.output]")
		w.says(w.run("plan"), "a run whose details are not known yet")
	})
}

func TestAccTheSummaryShowsNothingSensitive(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			variable "secret" { sensitive = true }
			resource "bench_run" "this" {
			  targets  = [merge(local.absent, { process = merge(local.absent.process, { templates = { "proxy.conf.tftpl" = "key ${var.secret}" } }) })]
			  profile  = merge(local.tiny, { request = merge(local.tiny.request, { path = "/1k?a=${var.secret}" }) })
			  triggers = { a = var.secret }
			}`)
		w.apply("-var=secret=opensesame")
		plan := w.run("plan", "-var=secret=hunter2")
		w.says(plan, "This plan measures absent (tiny, one_cpu)", "request.path changes", "proxy.conf.tftpl changes", "triggers changes")
		w.omits(plan, "opensesame", "hunter2")
	})
}

func TestAccABenchmarkRunsOnItsOwnHosts(t *testing.T) {
	onTestFleet(t, func(w workspace, fleet spec.Fleet) {
		w.dir = w.TempDir()
		w.manualConfiguration()
		w.edit("main.tf", `["bench.hcl"]`, `["bench.hcl", "`+os.Getenv("BENCH_FLEET_SPEC")+`"]`)
		w.edit("bench.hcl", `fleet       = "local"`, `fleet = "`+fleet.Name+`"`)
		// Without the handle, the run still goes to the benchmark's fleet.
		w.edit("main.tf", "fleet     = bench_fleet.this.handle", "depends_on = [bench_fleet.this]")
		w.apply()
		report, err := bench.ReadReport(w.path("results/latest"))
		w.check(err)
		if r := report.Results[0]; !r.Measured() || len(r.Settings.Rig.Hosts) != len(fleet.Hosts) {
			w.Errorf("%s is %s on %+v", r.Target, r.Status, r.Settings.Rig)
		}
		w.omits(w.run("destroy", "-auto-approve"), "Warning")

		// Machines that turn out to be the wrong ones can still be destroyed.
		w.edit("bench.hcl", `fleet = "`+fleet.Name+`"`, `fleet = "lab"`)
		w.edit("main.tf", "depends_on = [bench_fleet.this]", "fleet = terraform_data.late.output")
		w.edit("main.tf", "spec = local.benchmark.fleet", `spec = data.bench_spec.this.fleets["`+fleet.Name+`"]`)
		w.write("late.tf", `resource "terraform_data" "late" { input = bench_fleet.this.handle }`)
		w.says(w.fail("apply", "-auto-approve"), "bench_fleet.this: Creation complete", "has other hosts")
		w.says(w.run("destroy", "-auto-approve"), "bench_fleet.this: Destruction complete")
	})
}

func TestAccProgressDuringApply(t *testing.T) {
	needAcceptance(t)
	w := workspace{T: t, program: findProgram(t, "terraform-actions"), dir: t.TempDir()}
	w.check(buildPlugin())
	action := w.manualConfiguration()
	w.write("main.tf", regexp.MustCompile(`(?s)resource "bench_run".*?\n}\n`).ReplaceAllLiteralString(w.read("main.tf"), action))
	out := w.apply()
	w.says(out, "[1/3] reference ramp", "bench_run.this: Creation complete")
	w.omits(out, "measured twice")
	if runs, _ := os.ReadDir(w.path("results/runs")); len(runs) != 1 || strings.Count(out, "workers 1") != 1 {
		w.Errorf("there are %d runs after:\n%s", len(runs), out)
	}
	w.turns(output[string](w, "dir"), 3)
	w.planNothing()

	w.edit("bench.hcl", `"reference", "variants"`, `"reference", "site"`)
	w.write("bench.hcl", w.read("bench.hcl")+`target "site" { url = "http://user:opensesame@127.0.0.1:1" }`)
	w.edit("main.tf", "sensitive(local.benchmark)", "local.benchmark")
	out = w.fail("plan")
	w.says(out, "bench_measure cannot take a url")
	w.omits(out, "opensesame")
}
