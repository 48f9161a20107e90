# NO_PROXY keeps a host's HTTP_PROXY from coming between it and the origins.
# It reloads by watching routes.yml. That watches all of workdir, where each line
# of an access log would wake it, so with a log it gets a signal instead.
target "traefik" {
  extends     = "proxy-vars"
  description = "Traefik with ${vars.workers == 1 ? "one thread running Go code" : "${vars.workers} threads running Go code"}"
  requires    = ["traefik"]

  vars = {
    workers = 1
    pool    = null

    static_config     = []
    entrypoint_config = []
    service_config    = []
  }

  process {
    command = ["traefik", "--configFile=traefik.yml"]
    env     = { GOMAXPROCS = vars.workers == "auto" ? "" : vars.workers, NO_PROXY = "*" }

    file "traefik.yml" {
      template = "traefik.yml.tftpl"
    }

    file "routes.yml" {
      template = "routes.yml.tftpl"
    }

    reload {
      signal = access_log == null ? null : "SIGHUP"
    }

    version {
      command = ["traefik", "version"]
      pattern = "Version:\\s+v?(\\S+)"
    }
  }

  container {
    image       = "traefik:v3"
    working_dir = workdir
    entrypoint  = ["traefik", "--configFile=traefik.yml"]
    env         = { GOMAXPROCS = vars.workers == "auto" ? "" : vars.workers, NO_PROXY = "*" }

    file "traefik.yml" {
      template = "traefik.yml.tftpl"
    }

    file "routes.yml" {
      template = "routes.yml.tftpl"
    }

    reload {
      signal = access_log == null ? null : "SIGHUP"
    }

    version {
      command = ["traefik", "version"]
      pattern = "Version:\\s+v?(\\S+)"
    }
  }
}
