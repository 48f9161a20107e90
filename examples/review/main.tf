# Records every resolved spec in the state. It makes no fleet and sends no load.
# Apply it, change a spec, and the plan shows each value and template line that changed.

terraform {
  required_version = ">= 1.4"

  required_providers {
    bench = { source = "terraform.local/rampbench/bench" }
  }
}

variable "specs" {
  description = "Spec files or folders, beside the built-in specs."
  type        = list(string)
  default     = []
}

data "bench_spec" "this" {
  paths = var.specs
}

# Unlike input, triggers_replace has no output that would repeat the whole value in the plan.
resource "terraform_data" "profile" {
  for_each         = data.bench_spec.this.profiles
  triggers_replace = each.value
}

resource "terraform_data" "suite" {
  for_each         = data.bench_spec.this.suites
  triggers_replace = each.value
}

resource "terraform_data" "limits" {
  for_each         = data.bench_spec.this.limits
  triggers_replace = each.value
}

resource "terraform_data" "target" {
  for_each         = data.bench_spec.this.targets
  triggers_replace = each.value
}

resource "terraform_data" "fleet" {
  for_each         = data.bench_spec.this.fleets
  triggers_replace = each.value
}

# The blocks that a benchmark names are above, so it has only their names here.
resource "terraform_data" "benchmark" {
  for_each = data.bench_spec.this.benchmarks
  triggers_replace = merge(each.value, {
    targets   = each.value.targets[*].name
    profile   = try(each.value.profile[*].name, null)
    limits    = try(each.value.limits[*].name, null)
    suite     = try(each.value.suite.name, null)
    scenarios = try(each.value.suite.scenarios[*].name, null)
    task_runs = try({ for scenario in each.value.suite.scenarios : scenario.name => scenario.task.runs if scenario.task != null }, null)
    fleet     = try(each.value.fleet.name, null)
    baselines = try({ for name, other in each.value.baselines : name => other.name }, null)
    files     = null
  })
}
