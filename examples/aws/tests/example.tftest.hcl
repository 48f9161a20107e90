# The spec is really read and the arguments are really validated, but nothing is made or dialled.

mock_provider "aws" {
  source = "./tests/aws"
}

# This handle is not that of the benchmark's fleet, so each run warns that apply would refuse it.
override_resource {
  target = bench_fleet.this
  values = { handle = "{\"version\":1,\"fleet\":{\"name\":\"mock\",\"hosts\":[{\"name\":\"a\",\"role\":\"generator\",\"address\":\"127.0.0.2:22\"}]}}" }
}

override_resource {
  target = bench_run.this
}

override_resource {
  target = bench_report.this
}

variables {
  run_id      = "run-1"
  runner_cidr = "192.0.2.7/32"
}

run "the_standard_fleet" {
  assert {
    condition     = join(" ", bench_fleet.this.hosts[*].role) == "generator origin origin origin origin target"
    error_message = "The fleet is not the six machines of the spec."
  }

  assert {
    condition     = output.instance_types == { generator = "c7a.xlarge", target = "c7a.xlarge", origin = "c7a.large", bastion = "c7a.large" }
    error_message = "The instance types do not follow from the spec's sizes."
  }

  assert {
    condition     = bench_fleet.this.spec.sizes["origin"].count == 4
    error_message = "Preflight is not given the sizes to check."
  }

  assert {
    condition     = bench_fleet.this.bastion.address == "127.0.0.3" && alltrue([for host in bench_fleet.this.hosts : host.address == "127.0.0.2" && host.direct != true])
    error_message = "The hosts are not reached at their private addresses, through the bastion."
  }

  assert {
    condition     = alltrue([for login in concat(bench_fleet.this.hosts[*].host_key, [bench_fleet.this.bastion.host_key]) : startswith(login, "ssh-ed25519 ")])
    error_message = "A machine's key is not pinned."
  }

  assert {
    condition     = bench_fleet.this.boot_timeout == "15m" && bench_run.this.fleet == bench_fleet.this.handle
    error_message = "The run does not wait for the fleet to be provisioned."
  }
}

run "a_fleet_of_ones_own" {
  variables {
    specs     = ["./tests/specs"]
    benchmark = "wide"
  }

  assert {
    condition     = join(" ", bench_fleet.this.hosts[*].name) == "generator-1 generator-2 generator-3 target-1"
    error_message = "The machines do not follow the spec's counts."
  }

  assert {
    condition     = output.instance_types["generator"] == "c7a.2xlarge" && output.instance_types["target"] == "m7a.xlarge"
    error_message = "The instance types do not follow the spec's cores and memory."
  }

  assert {
    condition     = bench_fleet.this.spec.runtime == "container" && bench_fleet.this.boot_timeout == "30m"
    error_message = "The fleet's settings are not passed on."
  }
}

# make check-aws copies the nightly's spec here.
run "the_nightly_roster" {
  variables {
    specs     = ["./benchmarks.hcl"]
    benchmark = "nightly-aws"
  }

  assert {
    condition     = bench_fleet.this.spec.runtime == "container" && length(bench_run.this.benchmark.targets) == 8
    error_message = "The roster does not run in containers."
  }
}
