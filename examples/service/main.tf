# Runs a suite of file operations on nginx and Apache, under each of several limits.
# `make run EXAMPLE=service` applies it.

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
  paths = ["${path.module}/specs"]
}

resource "bench_run" "this" {
  benchmark = data.bench_spec.this.benchmarks["service"]
  triggers  = { run_id = var.run_id }
}

resource "bench_report" "this" {
  runs = [bench_run.this.dir]
}

# Fails the apply if a server crashed, or did not do what a scenario asked.
resource "bench_gate" "this" {
  report    = bench_report.this.json_path
  benchmark = data.bench_spec.this.benchmarks["service"]
}
