benchmark "service" {
  suite = "webdav"

  # Limits that leave the generator no core of this machine are skipped by name.
  limits = ["half_cpu", "one_cpu", "two_cpus", "four_cpus"]
}
