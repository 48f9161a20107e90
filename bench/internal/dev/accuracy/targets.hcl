template "burner" {
  vars = { extra = 0 }
  process {
    command = [agent, "proxy", listen.address, origins[0].address, tostring(vars.extra)]
  }
}

target "plain" { extends = "burner" }

target "plus3" {
  extends = "burner"
  vars    = { extra = 0.03 }
}

# A quarter more work is a fifth less throughput.
target "plus25" {
  extends = "burner"
  vars    = { extra = 0.25 }
}

# The experiment "bisect" gives it a repository.
target "built" {
  source {
    git   = "."
    build = ["go", "build", "-o", "proxy", "."]
  }
  process {
    command = ["${source.dir}/proxy", listen.address, origins[0].address]
  }
}
