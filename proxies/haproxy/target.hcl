target "haproxy" {
  description = "HAProxy with one thread"
  requires    = ["haproxy"]

  # Debian's build has no HTTP/3.
  unsupported_output = "QUIC is not compiled in"

  process {
    # HAProxy logs to a descriptor, so a shell opens the file for it.
    command = concat(
      access_log == null ? [] : ["sh", "-c", "exec \"$@\" >>\"$0\"", access_log],
      ["haproxy", "-db", "-f", "haproxy.cfg"],
    )

    file "haproxy.cfg" {
      template = "haproxy.cfg.tftpl"
    }

    version {
      command = ["haproxy", "-v"]
      pattern = "HA-?Proxy version (\\S+)"
    }
  }

  container {
    image       = "haproxy:lts"
    working_dir = workdir
    # The image's own entrypoint would add a master process.
    entrypoint = concat(
      access_log == null ? [] : ["sh", "-c", "exec \"$@\" >>\"$0\"", access_log],
      ["haproxy", "-db", "-f", "haproxy.cfg"],
    )

    file "haproxy.cfg" {
      template = "haproxy.cfg.tftpl"
    }

    version {
      command = ["haproxy", "-v"]
      pattern = "HA-?Proxy version (\\S+)"
    }
  }
}
