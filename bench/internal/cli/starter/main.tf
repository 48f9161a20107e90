terraform {
  required_providers { bench = { source = "terraform.local/rampbench/bench" } }
}

data "bench_spec" "this" { paths = ["${path.module}/specs"] }
locals { benchmark = data.bench_spec.this.benchmarks["starter"] }

resource "bench_fleet" "this" { spec = local.benchmark.fleet }

# A change to the benchmark measures again, and so does: terraform apply -replace=bench_run.this
resource "bench_run" "this" {
  benchmark = local.benchmark
  fleet     = bench_fleet.this.handle
}

resource "bench_report" "this" { runs = [bench_run.this.dir] }

resource "bench_gate" "this" {
  benchmark = local.benchmark
  report    = bench_report.this.json_path
}

output "report" { value = bench_report.this.html_path }
