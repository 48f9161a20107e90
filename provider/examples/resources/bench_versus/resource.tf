data "bench_spec" "this" {}

resource "bench_versus" "this" {
  targets    = [for name in ["haproxy", "nginx"] : data.bench_spec.this.targets[name]]
  profile    = data.bench_spec.this.profiles["quick"]
  min_effect = 0.02
}

# Fails the apply if nginx is shown to be more than 2% slower than HAProxy.
resource "bench_gate" "this" {
  report         = bench_versus.this.json_path
  max_regression = 0.02
}

output "finding" { value = bench_versus.this.description }
