# Like those in pinned.hcl, these profiles never change.

profile "c1k-h2" {
  protocol       = "http2"
  tls            = "1.3"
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

profile "c1k-h3" {
  protocol       = "http3"
  tls            = "1.3"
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

# Few connections with many requests in flight on each, as from a CDN or a mesh.
profile "h2-streams" {
  protocol       = "http2"
  tls            = "1.3"
  connections    = 16
  streams        = 64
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

# Unary calls with a 64-byte message and a 1 KiB reply.
profile "grpc" {
  protocol       = "grpc"
  tls            = "1.3"
  connections    = 32
  streams        = 32
  timeout        = "1s"
  cooldown       = "8s"
  reference_rate = 2000
  reference_band = 0.2

  ramp {
    from     = 200
    to       = 100000
    duration = "300s"
  }

  request {
    body_size = 64
  }
}

# Messages of 1 KiB, each echoed by an origin.
profile "websocket" {
  protocol       = "websocket"
  tls            = "1.3"
  connections    = 512
  timeout        = "1s"
  cooldown       = "8s"
  reference_rate = 2000
  reference_band = 0.2

  ramp {
    from     = 200
    to       = 200000
    duration = "300s"
  }
}

# A new connection and a full TLS handshake for every request.
profile "handshakes" {
  tls                     = "1.3"
  connections             = 256
  requests_per_connection = 1
  timeout                 = "1s"
  cooldown                = "8s"
  reference_rate          = 200
  reference_band          = 0.2

  ramp {
    from     = 20
    to       = 10000
    duration = "300s"
  }
}
