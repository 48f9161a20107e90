# What this example measures, and what passes. docs/benchmarks.md lists the settings.

benchmark "ssh" {
  # One whose program is not installed is skipped.
  targets = ["haproxy", "nginx", "reference", "direct"]
  profile = "quick"
  limits  = "half_cpu"
  fleet   = "lab"
}

# The least that the machines must have. Without hosts, here or in the variables, nothing runs.
fleet "lab" {
  size "generator" {
    cores  = 1
    memory = "512MiB"
  }

  size "target" {
    cores  = 1
    memory = "512MiB"
  }
}
