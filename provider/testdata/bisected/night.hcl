benchmark "night" {
  targets     = ["signer"]
  profile     = "night"
  limits      = "half_cpu"
  history     = "../site"
  min_effect  = 0.02
  bisect_time = "10m"
  cpu_profile = false
}

profile "night" {
  connections = 8
  timeout     = "20s"
  warmup      = "100ms"
  cooldown    = "0s"

  ramp {
    from     = 100
    to       = 100
    duration = "1s"
  }
}

# The test makes the folder a repository, and commits the program as it is built, since the hosts have no compiler.
target "signer" {
  kind = "service"

  source {
    git = "./repository"
    ref = "main"
  }

  process {
    command = ["${source.dir}/signer", listen.address]
    env     = { GOMAXPROCS = "1" }
  }
}
