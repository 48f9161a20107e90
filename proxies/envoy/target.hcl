# It reloads its routes by file-based xDS, when envoy.yaml is replaced. That file is
# then both the bootstrap and the xDS reply, and each reader skips the other's keys.
# Neither reloads nor failover have ever run.
target "envoy" {
  extends     = "proxy-vars"
  description = "Envoy with ${vars.workers == 1 ? "one worker" : "${vars.workers} workers"}"
  requires    = ["envoy"]

  vars = {
    workers     = 1
    backlog     = 4096
    buffer_size = null

    listener_config = []
    cluster_config  = []
  }

  process {
    # Hot restart would keep state in shared memory, outside workdir.
    command = concat(
      ["envoy", "--config-path", "envoy.yaml"],
      vars.workers == "auto" ? [] : ["--concurrency", tostring(vars.workers)],
      ["--disable-hot-restart", "--log-level", "error"],
      profile.reloads ? ["--allow-unknown-static-fields"] : [],
    )

    file "envoy.yaml" {
      template = "envoy.yaml.tftpl"
    }

    reload {}

    version {
      command = ["envoy", "--version"]
      pattern = "version: \\w+/([^/\\s]+)/"
    }
  }

  container {
    image       = "envoyproxy/envoy:v1.39-latest"
    working_dir = workdir
    entrypoint = concat(
      ["envoy", "--config-path", "envoy.yaml"],
      vars.workers == "auto" ? [] : ["--concurrency", tostring(vars.workers)],
      ["--disable-hot-restart", "--log-level", "error"],
      profile.reloads ? ["--allow-unknown-static-fields"] : [],
    )

    file "envoy.yaml" {
      template = "envoy.yaml.tftpl"
    }

    reload {}

    version {
      command = ["envoy", "--version"]
      pattern = "version: \\w+/([^/\\s]+)/"
    }
  }
}
