# zoxy reserves its slots when it starts. Its defaults serve a small profile. A
# larger one gets an upstream slot for each connection slot and origin.
# The ceiling is 14,321 of each, before the listener and the log take their share of the ring.
# Streams share that ring, so with HTTP/2 or HTTP/3 on either side the ceiling is 9,000.
# Past its limits zoxy would start and then drop connections, which would read
# as slowness, so the command refuses instead.
#
# It sends a QUIC Retry once half its QUIC connections are in use, so it gets twice as many.
# It drops log lines when its log buffer is full, so it gets the largest that it allows.
# Its timeouts cannot exceed an hour, and must be in the template's order.
# It allows at most three retries, and has no reload.
target "zoxy" {
  description = "zoxy with its single event loop"

  vars = {
    main_config = []
  }

  # The commands below print this.
  unsupported_output = "zoxy issues no session tickets over QUIC"

  # image/Dockerfile fetches the same release.
  source {
    release "amd64" {
      url    = "https://github.com/zoxy-io/zoxy/releases/download/v1.3.2/zoxy-1.3.2-x86_64-linux.tar.gz"
      sha256 = "cf2aa64c1ef76d21d7a131f8220f574ff1607012af52a9e04af35259e1f1f124"
    }
    release "arm64" {
      url    = "https://github.com/zoxy-io/zoxy/releases/download/v1.3.2/zoxy-1.3.2-aarch64-linux.tar.gz"
      sha256 = "edb4499750e6862b40a80474d038e1fbd6bf87a108e2a50ff12e67b525363fe8"
    }
  }

  process {
    command = (
      try(tls.version, "1.3") != "1.3" ? ["sh", "-c", "echo 'zoxy speaks only TLS 1.3' >&2; exit 1"] :
      profile.protocol == "http3" && try(tls.resumption, false) ? ["sh", "-c", "echo 'zoxy issues no session tickets over QUIC' >&2; exit 1"] :
      tls != null && profile.connections > 1024 ? ["sh", "-c", "echo 'zoxy holds at most 1,024 TLS connections' >&2; exit 1"] :
      profile.connections > 14300 ? ["sh", "-c", "echo 'zoxy holds at most 14,300 connections' >&2; exit 1"] :
      (contains(["http2", "grpc", "http3"], profile.protocol) || profile.upstream_protocol == "http2") && profile.connections * profile.streams > 9000 ? ["sh", "-c", "echo 'zoxy holds at most 9,000 streams' >&2; exit 1"] :
      ["${source.dir}/zoxy", "zoxy.json"]
    )

    # It does not start without two for each connection slot, and one for each upstream slot,
    # health probe and HTTP/2 connection to an origin. Its default slots fit in any host's 4,096.
    open_files = length(origins) * profile.connections <= 1000 && profile.protocol == "http1" && profile.upstream_protocol == "http1" ? null : [
      for slots in [min(
        contains(["http1", "websocket"], profile.protocol) && profile.upstream_protocol != "http2" ? 14300 : 9000,
        profile.connections * profile.streams > 1000 ? ceil(1.5 * profile.connections * profile.streams) : 1386,
      )] :
      2 * slots + min(14300, length(origins) * slots) + 32 +
      length(origins) * (contains(["http2", "grpc"], profile.upstream_protocol) ? 2 + ceil(profile.connections * profile.streams / 100) : 1)
    ][0]

    file "zoxy.json" {
      template = "zoxy.json.tftpl"
    }

    version {
      command = ["${source.dir}/zoxy", "--version"]
      pattern = "zoxy (\\S+)"
    }
  }

  container {
    build {
      context = "image"
    }

    # Docker's profile has refused these since version 25.
    allow_syscalls = ["io_uring_setup", "io_uring_enter", "io_uring_register"]

    working_dir = workdir
    entrypoint = (
      try(tls.version, "1.3") != "1.3" ? ["sh", "-c", "echo 'zoxy speaks only TLS 1.3' >&2; exit 1"] :
      profile.protocol == "http3" && try(tls.resumption, false) ? ["sh", "-c", "echo 'zoxy issues no session tickets over QUIC' >&2; exit 1"] :
      tls != null && profile.connections > 1024 ? ["sh", "-c", "echo 'zoxy holds at most 1,024 TLS connections' >&2; exit 1"] :
      profile.connections > 14300 ? ["sh", "-c", "echo 'zoxy holds at most 14,300 connections' >&2; exit 1"] :
      (contains(["http2", "grpc", "http3"], profile.protocol) || profile.upstream_protocol == "http2") && profile.connections * profile.streams > 9000 ? ["sh", "-c", "echo 'zoxy holds at most 9,000 streams' >&2; exit 1"] :
      ["zoxy", "zoxy.json"]
    )

    open_files = length(origins) * profile.connections <= 1000 && profile.protocol == "http1" && profile.upstream_protocol == "http1" ? null : [
      for slots in [min(
        contains(["http1", "websocket"], profile.protocol) && profile.upstream_protocol != "http2" ? 14300 : 9000,
        profile.connections * profile.streams > 1000 ? ceil(1.5 * profile.connections * profile.streams) : 1386,
      )] :
      2 * slots + min(14300, length(origins) * slots) + 32 +
      length(origins) * (contains(["http2", "grpc"], profile.upstream_protocol) ? 2 + ceil(profile.connections * profile.streams / 100) : 1)
    ][0]

    file "zoxy.json" {
      template = "zoxy.json.tftpl"
    }

    version {
      command = ["zoxy", "--version"]
      pattern = "zoxy (\\S+)"
    }
  }
}
