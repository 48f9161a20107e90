# The test makes the repository, whose work.lua says how much each request costs.
target "busy" {
  requires = ["haproxy", "git"]

  source {
    git = "REPOSITORY"
    ref = "main"
  }

  process {
    command = ["haproxy", "-db", "-f", "haproxy.cfg"]

    file "haproxy.cfg" {
      template = "haproxy.cfg.tftpl"
    }
  }
}
