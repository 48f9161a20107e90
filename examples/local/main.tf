# Ramps each target on this machine, renders one report and judges it. `make run` applies it.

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
  paths = var.specs
}

resource "bench_fleet" "this" {}

resource "bench_run" "this" {
  fleet    = bench_fleet.this.handle
  targets  = [for name in var.targets : data.bench_spec.this.targets[name]]
  profile  = data.bench_spec.this.profiles[var.profile]
  limits   = data.bench_spec.this.limits[var.limits]
  rounds   = var.rounds
  triggers = { run_id = var.run_id }

  # A target without a named baseline is paired with the build that the history last recorded.
  baselines     = { for name, other in var.baselines : name => data.bench_spec.this.targets[other] }
  baseline_refs = var.baseline_refs
  history       = var.history
  min_effect    = var.min_effect
  max_time      = var.max_time
  bisect_time   = var.bisect_time
  cpu_profile   = var.cpu_profile
}

resource "bench_report" "this" {
  runs = [bench_run.this.dir]
}

resource "bench_publish" "this" {
  count   = var.history == null ? 0 : 1
  report  = bench_report.this.json_path
  history = var.history
  shared  = true # here the generator always shares the machine
}

# Fails the apply if a target crashed, cheated, is required and absent, or is slower than its baseline or its history.
resource "bench_gate" "this" {
  report         = bench_report.this.json_path
  require        = var.require
  history        = one(bench_publish.this[*].history)
  max_regression = var.max_regression
}
