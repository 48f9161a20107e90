# Four proxies at the edge of a site: TLS and HTTP/2, small calls and large assets, slow origins, reloads and an outage.
# `make run EXAMPLE=edge` applies it.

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
  benchmark = data.bench_spec.this.benchmarks["edge"]
  triggers  = { run_id = var.run_id }
}

resource "bench_report" "this" {
  runs = [bench_run.this.dir]
}

# Fails the apply if a proxy crashed or broke a rule. What an event costs it is a result, and fails nothing here.
resource "bench_gate" "this" {
  report    = bench_report.this.json_path
  benchmark = data.bench_spec.this.benchmarks["edge"]
}
