data "bench_spec" "this" {
  paths = ["bench.hcl"] # declares the target mine, with a git source
}

resource "bench_bisect" "this" {
  target  = data.bench_spec.this.targets["mine"]
  good    = "v1.2.0"
  bad     = "main"
  profile = data.bench_spec.this.profiles["quick"]
}

output "first_bad" { value = bench_bisect.this.first_bad }
output "finding" { value = bench_bisect.this.description }
