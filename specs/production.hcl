# Like those in pinned.hcl, these profiles never change.

profile "reload" {
  connections = 100
  timeout     = "1s"
  origins     = "embedded-20ms"

  ramp {
    from     = 1000
    to       = 1000
    duration = "35s"
    arrivals = "poisson"
  }

  event "deploy" {
    action = "reload"
    at     = "3s"
    every  = "3s"
    times  = 10
  }
}

profile "failover" {
  connections  = 300
  timeout      = "1s"
  origins      = "embedded-20ms"
  retries      = 2
  health_check = "1s"

  ramp {
    from     = 1000
    to       = 1000
    duration = "25s"
    arrivals = "poisson"
  }

  event "outage" {
    action   = "stop_origin"
    at       = "3s"
    duration = "5s"
  }

  event "slowdown" {
    action   = "slow_origin"
    at       = "14s"
    duration = "5s"
    delay    = "500ms"
  }
}
