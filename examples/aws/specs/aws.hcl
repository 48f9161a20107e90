# What this example measures, and on which machines. docs/benchmarks.md lists the settings.

benchmark "aws" {
  # The variable packages installs them. One whose program is not installed is skipped.
  targets = ["haproxy", "nginx", "direct"]
  profile = "c1k"
  limits  = "one_cpu"
  rounds  = 3

  # The machines get this fleet's sizes.
  fleet = "standard"
}
