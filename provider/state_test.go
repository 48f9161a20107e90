package provider_test

import (
	"os"
	"testing"
)

// The state is that of the first release, after an apply of every resource. It must never be rewritten.
func TestAccFirstStatePlansNothing(t *testing.T) {
	accept(t, func(w workspace) {
		w.check(os.CopyFS(w.dir, os.DirFS("testdata/state1")))
		w.write("terraform.tfstate", w.read("state.json"))
		w.init()
		w.planNothing()

		// Its thresholds were objects, and a change to one still judges again.
		w.edit("main.tf", "min = 1 ", "min = 2 ")
		w.says(w.run("plan"), "bench_gate.this must be replaced", "1 to add, 0 to change, 1 to destroy")
		w.edit("main.tf", "min = 2 ", "min = 1 ")

		// The summary reads that release's run, and a fleet from a spec replaces none.
		w.edit("main.tf", `night = "1"`, `night = "2"`)
		w.says(w.run("plan"), `triggers["night"] = "1" -> "2" It breaks no trend:`)
		w.edit("main.tf", `night = "2"`, `night = "1"`)
		w.edit("main.tf", `resource "bench_fleet" "this" {}`, `resource "bench_fleet" "this" { spec = data.bench_spec.this.fleets["local"] }`)
		w.omits(w.run("plan"), "bench_run.profile must be replaced", "This plan measures")
		w.edit("main.tf", `{ spec = data.bench_spec.this.fleets["local"] }`, "{}")

		// An update in place leaves null what that release did not compute.
		w.edit("main.tf", `resource "bench_run" "suite" {`, `resource "bench_run" "suite" {`+"\nprune = true")
		plan := w.run("plan")
		w.says(plan, "0 to add, 1 to change, 0 to destroy")
		w.omits(plan, "known after apply")
		w.says(w.run("destroy", "-auto-approve"), "6 destroyed")
	})
}
