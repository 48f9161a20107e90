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

		// An update in place leaves null what that release did not compute.
		w.edit("main.tf", `resource "bench_run" "suite" {`, `resource "bench_run" "suite" {`+"\nprune = true")
		plan := w.run("plan")
		w.says(plan, "0 to add, 1 to change, 0 to destroy")
		w.omits(plan, "known after apply")
		w.says(w.run("destroy", "-auto-approve"), "6 destroyed")
	})
}
