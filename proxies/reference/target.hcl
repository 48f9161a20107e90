# Part of the agent, so it runs on a machine with no proxy installed.
target "reference" {
  extends     = "proxy-vars"
  description = "A reverse proxy on Go's standard library"
  protocols   = ["http1", "http2", "grpc", "websocket"]

  vars = {
    workers = 1
    pool    = null
  }

  process {
    command = concat(
      [agent, "bench-reference-proxy"],
      ["-listen", listen.address],
      ["-origins", join(",", origins[*].address)],
      ["-pool", tostring(coalesce(vars.pool, profile.connections * profile.streams))],
      contains(["http2", "grpc"], profile.protocol) ? ["-http2-streams", tostring(max(250, profile.streams))] : [],
      contains(["http2", "grpc"], profile.upstream_protocol) ? ["-http2-origins"] : [],
      tls == null ? [] : ["-tls", tls.version, "-pem", tls.pem_file],
      try(tls.resumption, false) ? ["-session-tickets"] : [],
      access_log == null ? [] : ["-access-log", access_log],
      profile.reloads ? ["-reloads"] : [],
      profile.retries == 0 ? [] : ["-retries", tostring(profile.retries)],
      profile.health_check == null ? [] : ["-health-path", profile.health_check.path, "-health-interval", "${profile.health_check.interval_ms}ms"],
    )
    env = { GOMAXPROCS = vars.workers == "auto" ? "" : vars.workers }

    reload {
      signal = "SIGHUP"
    }

    version {
      command = [agent, "bench-reference-proxy", "-version"]
      pattern = "(go\\S+)"
    }
  }
}
