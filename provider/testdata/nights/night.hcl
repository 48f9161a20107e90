benchmark "night" {
  targets = ["tardy"]
  profile = "night"
  limits  = "half_cpu"
  history = "../site"

  gate {
    require        = ["tardy"]
    metrics        = ["p50_us"]
    max_regression = 1
  }
}

# So slow that the rate holds whatever the proxy's delay, and through a stall of the machine.
profile "night" {
  connections = 16
  timeout     = "20s"
  warmup      = "0s"
  cooldown    = "0s"
  stop_early  = false

  ramp {
    from     = 5
    to       = 5
    duration = "4s"
  }
}

# Its delay is far above what a busy machine adds, so nights with the same one measure alike.
target "tardy" {
  requires = ["haproxy"]

  process {
    command = ["haproxy", "-db", "-f", "haproxy.cfg"]

    file "haproxy.cfg" {
      template = "haproxy.cfg.tftpl"
    }

    file "delay.lua" {
      content = "core.register_action('delay', {'http-req'}, function() core.msleep(250) end)"
    }
  }
}
