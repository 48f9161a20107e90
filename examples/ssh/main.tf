# Runs the benchmark in specs/ on machines that you reach over SSH, renders one report and judges it.
# Destroying it clears the machines and keeps the results. `make rehearse` does
# both on a fleet of network namespaces.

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

# The hosts are variables, so that no address need be committed. A fleet block of the spec can hold them too.
resource "bench_fleet" "this" {
  spec = local.benchmark.fleet
  hosts = var.hosts == null ? null : [
    for host in var.hosts : merge(host, {
      private_key_file = host.private_key_file != null ? host.private_key_file : var.private_key_file
    })
  ]
  bastion = var.bastion == null ? null : merge(var.bastion, {
    private_key_file = var.bastion.private_key_file != null ? var.bastion.private_key_file : var.private_key_file
  })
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
  shared  = var.shared
}

# Fails the apply if a target crashed, cheated, or falls short of the benchmark's gate.
resource "bench_gate" "this" {
  report     = bench_report.this.json_path
  benchmark  = local.benchmark
  depends_on = [bench_publish.this]
}
