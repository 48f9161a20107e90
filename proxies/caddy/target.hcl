# The config is JSON, since a Caddyfile cannot turn session tickets off. Its
# timeouts are longer than any run: only the generator gives up.
# NO_PROXY keeps a host's HTTP_PROXY from coming between it and the origins.
# SIGUSR1 reloads without the admin port. Releases before 2.11 ignore it.
# A reload would close every WebSocket but for stream_close_delay.
target "caddy" {
  extends     = "proxy-vars"
  description = "Caddy with ${vars.workers == 1 ? "one thread running Go code" : "${vars.workers} threads running Go code"}"
  requires    = ["caddy"]

  vars = {
    workers     = 1
    pool        = null
    buffer_size = null

    server_config = []
    proxy_config  = []
  }

  process {
    command = ["caddy", "run", "--config", "caddy.json"]
    # Caddy keeps its state under these, and otherwise in the user's home.
    env = { GOMAXPROCS = vars.workers == "auto" ? "" : vars.workers, NO_PROXY = "*", XDG_CONFIG_HOME = workdir, XDG_DATA_HOME = workdir }

    file "caddy.json" {
      template = "caddy.json.tftpl"
    }

    reload {
      signal = "SIGUSR1"
    }

    version {
      command = ["caddy", "version"]
      pattern = "^v?(\\S+)"
    }
  }

  container {
    image       = "caddy:2"
    working_dir = workdir
    entrypoint  = ["caddy", "run", "--config", "caddy.json"]
    # Its state stays in the container: an agent that is not root could not remove it from workdir.
    env = { GOMAXPROCS = vars.workers == "auto" ? "" : vars.workers, NO_PROXY = "*", XDG_CONFIG_HOME = "/tmp", XDG_DATA_HOME = "/tmp" }

    file "caddy.json" {
      template = "caddy.json.tftpl"
    }

    reload {
      signal = "SIGUSR1"
    }

    version {
      command = ["caddy", "version"]
      pattern = "^v?(\\S+)"
    }
  }
}
