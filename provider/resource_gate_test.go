package provider_test

import (
	"os"
	"testing"
)

const gateConfig = `
	variable "min" { default = 1000000 }
	variable "metric" { default = "sustained_rps" }
	variable "shared" { default = true }

	resource "bench_run" "this" {
	  targets  = [local.reference, local.absent]
	  no_pairs = true
	  profile  = local.tiny
	}
	resource "bench_report" "this" { runs = [bench_run.this.dir] }
	resource "bench_publish" "this" {
	  report  = bench_report.this.json_path
	  history = "site"
	  shared  = var.shared
	}
	resource "bench_gate" "this" {
	  report     = bench_report.this.json_path
	  history    = bench_publish.this.history
	  require    = ["reference"]
	  thresholds = [{ target = "reference", metric = var.metric, min = var.min }]
	}
	output "page" { value = bench_publish.this.page }`

func TestAccGate(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(gateConfig)
		w.says(w.fail("plan", "-var=metric=speed"), "Invalid gate", `no metric is named "speed"`)

		w.says(w.fail("apply", "-auto-approve", "-var=shared=false"), "The run was not published", "The gate failed", "under the minimum")
		w.exists(w.path("results/latest/report.html"))
		w.omits(w.read("terraform.tfstate"), "tainted", `"type": "bench_gate"`)

		out := w.apply("-var=min=0")
		w.says(out, "The gate has too little evidence", "no earlier run")
		w.omits(out, "bench_run.this: Creating")
		page := w.path("site/" + output[string](w, "page"))
		w.run("plan", "-detailed-exitcode", "-var=min=0")

		w.says(w.fail("apply", "-auto-approve"), "bench_gate.this must be replaced", "The gate failed")
		w.says(w.run("plan"), "bench_gate.this will be created", "1 to add, 0 to change, 0 to destroy")

		// A history that cannot be read is an error, which does not stand in the way of destroy.
		w.write("site/history.json", "{")
		w.check(os.Remove(w.path("results/latest/report.html")))
		w.says(w.fail("apply", "-auto-approve", "-var=min=0"), "Cannot publish the run", "damaged")
		w.run("destroy", "-auto-approve")
		w.exists(page, w.path("site/index.html"), w.path("results/latest/report.html"))
	})
}
