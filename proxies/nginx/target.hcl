target "nginx" {
  extends     = "proxy-vars"
  description = "nginx with ${vars.workers == 1 ? "one worker" : "${vars.workers} workers"}"
  requires    = ["nginx"]

  vars = {
    workers     = 1
    backlog     = 4096
    pool        = null
    buffer_size = null

    main_config     = []
    http_config     = []
    upstream_config = []
    server_config   = []
    location_config = []
  }

  # HTTP/3 needs 1.25 and its module. HTTP/2 to the origins, other than for gRPC, needs 1.29.4.
  unsupported_output = "invalid parameter \"quic\"|parameter requires ngx_http_v[23]_module|invalid value \"2\""

  process {
    # A relative prefix lets a worker that has dropped root reach its files,
    # whoever owns the folders above.
    command = ["nginx", "-p", "./", "-c", "nginx.conf", "-e", "stderr"]

    file "nginx.conf" {
      template = "nginx.conf.tftpl"
    }

    reload {
      signal = "SIGHUP"
    }

    version {
      command = ["nginx", "-v"]
      pattern = "nginx/(\\S+)"
    }
  }

  container {
    image       = "nginx:stable"
    working_dir = workdir
    # The image's own entrypoint only prepares a config that is not used here.
    entrypoint = ["nginx", "-p", "./", "-c", "nginx.conf", "-e", "stderr"]

    file "nginx.conf" {
      template = "nginx.conf.tftpl"
    }

    reload {
      signal = "SIGHUP"
    }

    version {
      command = ["nginx", "-v"]
      pattern = "nginx/(\\S+)"
    }
  }
}
