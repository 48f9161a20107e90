# Makes the fleet of the benchmark in specs/ on AWS, measures on it, and renders one report.
# It costs money, and has never been applied to a real account: read docs/aws.md first.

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
  paths = var.specs != null ? var.specs : ["${path.module}/specs"]
}

locals {
  benchmark = data.bench_spec.this.benchmarks[var.benchmark]
  fleet     = local.benchmark.fleet
  targets   = concat(local.benchmark.targets, try(values(local.benchmark.baselines), []))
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
    for target in local.targets :
    target.container != null && (target.process == null || local.fleet.runtime == "container")
  ])
}

resource "bench_fleet" "this" {
  spec    = local.fleet
  hosts   = module.fleet.hosts
  bastion = module.fleet.bastion

  # The machines are made for this run, so nobody minds their sysctls changing.
  tune = true
  # A host answers only once its packages are installed.
  boot_timeout = coalesce(local.fleet.boot_timeout, "15m")
}

resource "bench_run" "this" {
  benchmark = local.benchmark
  fleet     = bench_fleet.this.handle
  triggers  = { run_id = var.run_id }
}

resource "bench_report" "this" {
  runs = [bench_run.this.dir]
}
