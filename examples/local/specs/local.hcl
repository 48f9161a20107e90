# What this example measures, and what passes. docs/benchmarks.md lists the settings.

benchmark "local" {
  # One whose program is not installed is skipped.
  targets = ["haproxy", "nginx", "reference", "direct"]
  profile = "quick"
  fleet   = "local"

  # With half a CPU, a proxy reaches its own limit even on two cores.
  limits = "half_cpu"
}
