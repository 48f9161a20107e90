target "fake" {
  kind = "service"

  process {
    command = ["never-run"]
  }

  application {
    step "set-up" {
      command = ["never-run"]
    }
  }
}
