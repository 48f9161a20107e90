# Runs the benchmark in specs/ on this machine, renders one report and judges it. `make run` applies it.

terraform {
  required_version = ">= 1.3"

  required_providers {
    bench = { source = "terraform.local/rampbench/bench" }
  }
}

provider "bench" {
  results_dir = var.results_dir
}

data "bench_spec" "this" {
  paths = var.specs != null ? var.specs : ["${path.module}/specs"]
}

locals {
  benchmark = data.bench_spec.this.benchmarks[var.benchmark]
}

resource "bench_fleet" "this" {
  spec = local.benchmark.fleet
}

resource "bench_run" "this" {
  benchmark = local.benchmark
  fleet     = bench_fleet.this.handle
  triggers  = { run_id = var.run_id }
}

resource "bench_report" "this" {
  runs = [bench_run.this.dir]
}

resource "bench_publish" "this" {
  count   = try(local.benchmark.gate.history, null) == null ? 0 : 1
  report  = bench_report.this.json_path
  history = local.benchmark.gate.history
  shared  = true # here the generator always shares the machine
}

# Fails the apply if a target crashed, cheated, or falls short of the benchmark's gate.
resource "bench_gate" "this" {
  report     = bench_report.this.json_path
  benchmark  = local.benchmark
  depends_on = [bench_publish.this]
}
