benchmark "edge" {
  targets = ["haproxy", "nginx", "caddy", "traefik"]
  profile = "edge"
  limits  = "one_cpu"
  rounds  = 4 # it takes four to rank them
}

# Put your own traffic here: the rate, the weights, the paths and how long the origins take.
profile "edge" {
  protocol     = "http2"
  tls          = "1.3"
  connections  = 50
  streams      = 8
  timeout      = "1s"
  warmup       = "1s"
  cooldown     = "0s"
  origins      = "embedded-20ms"
  retries      = 2
  health_check = "1s"

  ramp {
    from     = 500
    to       = 500
    duration = "22s"
    arrivals = "poisson"
  }

  mix "calls" {
    weight = 9
    path   = "/1k"
  }

  mix "assets" {
    weight = 1
    path   = "/100k"
  }

  event "deploy" {
    action = "reload"
    at     = "2s"
    every  = "3s"
    times  = 3
  }

  event "outage" {
    action   = "stop_origin"
    at       = "15s"
    duration = "3s"
  }
}
