# A reload needs a master process (-W). Since 2.5 that hands the listening socket
# to the new worker, so no connection is refused in spite of noreuseport.
target "haproxy" {
  extends     = "proxy-vars"
  description = "HAProxy with ${vars.workers == 1 ? "one thread" : "${vars.workers} threads"}"
  requires    = ["haproxy"]

  vars = {
    workers     = 1
    backlog     = 4096
    pool        = null
    buffer_size = null

    global_config   = []
    defaults_config = []
    frontend_config = []
    backend_config  = []
  }

  # Debian's build has no HTTP/3.
  unsupported_output = "QUIC is not compiled in"

  process {
    # HAProxy logs to a descriptor, so a shell opens the file for it.
    command = concat(
      access_log == null ? [] : ["sh", "-c", "exec \"$@\" >>\"$0\"", access_log],
      ["haproxy", "-db", "-f", "haproxy.cfg"],
      profile.reloads ? ["-W"] : [],
    )

    # It does not start without twice the template's maxconn, and a few for itself.
    open_files = [for n in [profile.connections * profile.streams] : 2 * (n + max(min(n, 500), ceil(0.07 * n)) + 200) + 64][0]

    file "haproxy.cfg" {
      template = "haproxy.cfg.tftpl"
    }

    reload {
      signal = "SIGUSR2"
    }

    version {
      command = ["haproxy", "-v"]
      pattern = "HA-?Proxy version (\\S+)"
    }
  }

  container {
    image       = "haproxy:lts"
    working_dir = workdir
    # The image's own entrypoint would always add a master process.
    entrypoint = concat(
      access_log == null ? [] : ["sh", "-c", "exec \"$@\" >>\"$0\"", access_log],
      ["haproxy", "-db", "-f", "haproxy.cfg"],
      profile.reloads ? ["-W"] : [],
    )

    open_files = [for n in [profile.connections * profile.streams] : 2 * (n + max(min(n, 500), ceil(0.07 * n)) + 200) + 64][0]

    file "haproxy.cfg" {
      template = "haproxy.cfg.tftpl"
    }

    reload {
      signal = "SIGUSR2"
    }

    version {
      command = ["haproxy", "-v"]
      pattern = "HA-?Proxy version (\\S+)"
    }
  }
}
