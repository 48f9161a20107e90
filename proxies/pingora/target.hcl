# Pingora is a library. The proxy that is measured is the one in program/.
target "pingora" {
  extends     = "proxy-vars"
  description = "A minimal Pingora proxy with one thread"
  requires    = ["bench-pingora"]
  protocols   = ["http1", "http2", "grpc", "websocket"]

  vars = {
    pool = null
  }

  # Pingora leaves failover and reloading to the program, and this one has neither.
  no_failover = true

  process {
    command = ["bench-pingora"]
    env = merge(
      { LISTEN = listen.address, ORIGINS = join(",", origins[*].address), POOL = coalesce(vars.pool, length(origins) * profile.connections * profile.streams + 256) },
      contains(["http2", "grpc"], profile.protocol) ? { HTTP2_STREAMS = max(250, profile.streams) } : {},
      contains(["http2", "grpc"], profile.upstream_protocol) ? { HTTP2_ORIGINS = "1" } : {},
      tls == null ? {} : { TLS_VERSION = tls.version, TLS_CERT = tls.cert_file, TLS_KEY = tls.key_file },
      try(tls.resumption, false) ? { TLS_TICKETS = "1" } : {},
      access_log == null ? {} : { ACCESS_LOG = access_log },
    )

    version {
      command = ["bench-pingora", "--version"]
      pattern = "pingora (\\S+)"
    }
  }

  container {
    build {
      context = "program"
    }

    env = merge(
      { LISTEN = listen.address, ORIGINS = join(",", origins[*].address), POOL = coalesce(vars.pool, length(origins) * profile.connections * profile.streams + 256) },
      contains(["http2", "grpc"], profile.protocol) ? { HTTP2_STREAMS = max(250, profile.streams) } : {},
      contains(["http2", "grpc"], profile.upstream_protocol) ? { HTTP2_ORIGINS = "1" } : {},
      tls == null ? {} : { TLS_VERSION = tls.version, TLS_CERT = tls.cert_file, TLS_KEY = tls.key_file },
      try(tls.resumption, false) ? { TLS_TICKETS = "1" } : {},
      access_log == null ? {} : { ACCESS_LOG = access_log },
    )

    version {
      command = ["bench-pingora", "--version"]
      pattern = "pingora (\\S+)"
    }
  }
}
