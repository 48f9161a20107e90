suite "files" {
  settle = "50ms"
  idle   = "300ms"

  fixture "small.bin" {
    file {
      size = "4KiB"
    }
  }

  fixture "few" {
    files {
      count = 12
      size  = 100
      path  = "entry-{index}"
    }
  }

  fixture "unused.bin" {
    file {
      size = 777
    }
  }

  scenario "download" {
    fixtures = ["small.bin"]
    request {
      path = "/small.bin"
    }
    expect {
      fixture = "small.bin"
    }
    load {
      connections = 2
      requests    = 60
      warmup      = "50ms"
    }
  }

  scenario "list" {
    fixtures = ["few"]
    request {
      path = "/few/"
    }
    expect {
      json_field  = "names"
      json_length = 12
    }
    load {
      connections = 2
      rate        = 100
      duration    = "300ms"
      warmup      = "0s"
    }
  }

  scenario "upload" {
    request {
      method    = "PUT"
      path      = "/uploads/new.bin"
      body_size = "64KiB"
    }
    task {
      runs = 2
      reset {
        remove = ["uploads"]
      }
      check {
        paths        = ["uploads/new.bin"]
        same_as_body = true
      }
    }
  }

  scenario "delete" {
    request {
      method = "DELETE"
      path   = "/doomed"
    }
    task {
      runs   = 2
      credit = "few"
      reset {
        copy = { doomed = "few" }
      }
      check {
        paths  = ["doomed"]
        absent = true
      }
    }
  }

  scenario "zip" {
    fixtures = ["unused.bin"]
    request {
      path = "/zip"
    }
    task {
      runs = 1
    }
  }
}

limits "test" {
  cpus   = 0.9
  memory = "1GiB"
}

template "app" {
  kind = "service"
  vars = { flaw = "none", patience = "2m", networks = [], check = ["sh", "-c", "echo user made"], service = null }

  process {
    command = [agent, "test-application", listen.address, mock.address, "${workdir}/var/data", vars.flaw]

    file "key" {
      content = "throwaway"
      mode    = "0640"
    }
  }

  application {
    data     = "var/data"
    networks = vars.networks
    prefix   = "/${base64encode(captured.token)}"
    headers  = { Cookie = cookie_header }

    mock {
      headers = { X-Node = "one" }
      route "GET" "/version" {
        body = "4.5.6"
      }
    }

    ready {
      path    = "/health"
      timeout = vars.patience
    }

    version {
      request {
        path = "/absent"
      }
      json = "version"
    }

    version {
      request {
        path = "/health"
      }
      json = "about.version"
    }

    step "user" {
      command = vars.check
      service = vars.service
      require = "made"
    }

    step "register" {
      request {
        method = "PUT"
        path   = "/register"
      }
      tolerate = "ALREADY_EXISTS"
    }

    step "form" {
      request {
        path = "/login"
      }
    }

    step "login" {
      request {
        method  = "POST"
        path    = "/login"
        headers = { X-Xsrf = urldecode(cookies["XSRF"]) }
      }
      capture "token" {
        json = "data.0.token"
      }
      capture "session" {
        cookie = "*_session"
      }
    }

    route "zip" {
      skip = "it makes no archives"
    }
  }
}

target "sound" {
  extends = "app"
}

target "lazy" {
  extends = "app"
  vars    = { flaw = "lazy" }
}

target "limited" {
  extends = "app"
  vars    = { flaw = "limited" }
}

target "forgetful" {
  extends = "app"
  vars    = { flaw = "forgetful" }
}

target "locked" {
  extends = "app"
  vars    = { flaw = "locked" }
}

target "fragile" {
  extends = "app"
  vars    = { flaw = "fragile" }
}

target "stuck" {
  extends = "app"
  vars    = { flaw = "stuck" }
}

target "never ready" {
  extends = "app"
  vars    = { flaw = "never ready", patience = "500ms" }
}

# It leaves links out of its folder, one where a reset removes, and a folder that cannot be written.
target "untidy" {
  extends = "app"
  vars    = { check = ["sh", "-c", "ln -s \"$PWD/../outside\" var/data/uploads && mkdir logs && ln -s \"$PWD/../outside\" logs/old && chmod 500 logs && echo made"] }
}

# The step runs in the side service, and makes a network through the engine's socket as a daemon does.
target "boxed" {
  extends = "app"
  vars = {
    networks = ["its-own", "earlier"]
    service  = "helper"
    check    = ["sh", "-c", "docker -H unix:///engine.sock network create --internal its-own && echo made"]
  }

  container {
    image      = "box:test"
    entrypoint = ["/application", "test-application", listen.address, "panel.test:${mock.port}", "/data", "none"]
    hosts      = { "panel.test" = "host-gateway" }

    file "key" {
      content = "throwaway"
      mode    = "0640"
    }

    mount "/application" {
      source    = agent
      read_only = true
    }

    mount "/data" {
      source = "var/data"
    }

    service "helper" {
      image      = "box:test"
      entrypoint = ["sleep", "3600"]

      mount "/engine.sock" {
        engine = true
      }
    }
  }
}
