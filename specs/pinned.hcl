# Results are compared across runs and machines, so these profiles never change.
# For another workload, add a profile under another name.

profile "c100" {
  connections    = 100
  timeout        = "1s"
  cooldown       = "8s"
  reference_rate = 2000
  reference_band = 0.2

  ramp {
    from     = 200
    to       = 100000
    duration = "300s"
  }
}

profile "c1k" {
  connections    = 1000
  timeout        = "1s"
  cooldown       = "8s"
  reference_rate = 2000
  reference_band = 0.2

  ramp {
    from     = 200
    to       = 100000
    duration = "300s"
  }
}

profile "c10k" {
  connections    = 10000
  timeout        = "1s"
  deadline       = "1s"
  cooldown       = "8s"
  reference_rate = 8000
  reference_band = 0.15

  ramp {
    from     = 200
    to       = 100000
    duration = "300s"
  }
}

profile "c1k-tls" {
  connections    = 1000
  timeout        = "1s"
  tls            = "1.3"
  cooldown       = "8s"
  reference_rate = 2000
  reference_band = 0.2

  ramp {
    from     = 200
    to       = 100000
    duration = "300s"
  }
}

# Replies of 10 KiB, each of them logged.
profile "c1k-10k" {
  connections    = 1000
  timeout        = "1s"
  access_log     = true
  cooldown       = "8s"
  reference_rate = 2000
  reference_band = 0.2

  ramp {
    from     = 200
    to       = 40000
    duration = "300s"
  }

  request {
    path = "/10k"
  }
}
