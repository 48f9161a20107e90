# Makes a fleet on AWS, measures on it, and renders one report. It costs money,
# and has never been applied to a real account: read docs/aws.md first.

terraform {
  required_version = ">= 1.9"

  required_providers {
    aws   = { source = "hashicorp/aws", version = "~> 6.0" }
    tls   = { source = "hashicorp/tls", version = "~> 4.0" }
    bench = { source = "terraform.local/rampbench/bench" }
  }
}

provider "aws" {
  region = var.region
}

provider "bench" {
  results_dir  = var.results_dir
  private_keys = [tls_private_key.client.private_key_openssh]
}

data "bench_spec" "this" {
  paths = var.specs
}

locals {
  fleet   = data.bench_spec.this.fleets[var.fleet]
  runtime = var.runtime != null ? var.runtime : local.fleet.runtime
  targets = [for name in var.targets : data.bench_spec.this.targets[name]]

  baselines = { for name, other in var.baselines : name => data.bench_spec.this.targets[other] }
}

resource "tls_private_key" "client" {
  algorithm = "ED25519"
}

module "fleet" {
  source = "./modules/fleet"

  run_id         = var.run_id
  sizes          = local.fleet.sizes
  runner_cidr    = var.runner_cidr
  authorized_key = tls_private_key.client.public_key_openssh
  ttl_minutes    = var.ttl_minutes
  packages       = var.packages
  docker = anytrue([
    for target in concat(local.targets, values(local.baselines)) :
    target.container != null && (target.process == null || local.runtime == "container")
  ])
}

resource "bench_fleet" "this" {
  name    = local.fleet.name
  hosts   = module.fleet.hosts
  bastion = module.fleet.bastion
  sizes   = local.fleet.sizes
  runtime = local.runtime
  no_pull = local.fleet.no_pull

  # The machines are made for this run, so nobody minds their sysctls changing.
  tune = true
  # A host answers only once its packages are installed.
  boot_timeout = coalesce(local.fleet.boot_timeout, "15m")
}

resource "bench_run" "this" {
  fleet    = bench_fleet.this.handle
  targets  = local.targets
  profile  = data.bench_spec.this.profiles[var.profile]
  limits   = data.bench_spec.this.limits[var.limits]
  rounds   = var.rounds
  triggers = { run_id = var.run_id }

  # A target without a named baseline is paired with the build that the history last recorded.
  baselines     = local.baselines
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
