benchmark "night" {
  targets    = ["burner"]
  profile    = "night"
  limits     = "half_cpu"
  history    = "../site"
  min_effect = 0.02
}

profile "night" {
  connections = 8
  timeout     = "20s"
  warmup      = "100ms"
  cooldown    = "0s"

  ramp {
    from     = 100
    to       = 100
    duration = "1500ms"
  }
}

# The test makes the folder a repository. The file at SLOWDOWN stands for the machine, since every build meets it.
target "burner" {
  kind = "service"

  source {
    git   = "./burner"
    ref   = "main"
    build = ["go", "build", "-o", "burner", "main.go"]
  }

  process {
    command = ["${source.dir}/burner", listen.address, "${source.dir}/work", "SLOWDOWN"]
    env     = { GOMAXPROCS = "1" }
  }
}
