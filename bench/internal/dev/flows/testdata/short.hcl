profile "short" {
  connections = 4
  timeout     = "5s"
  warmup      = "100ms"
  cooldown    = "0s"

  ramp {
    from     = 200
    to       = 200
    duration = "600ms"
  }
}

profile "endless" {
  connections = 4
  timeout     = "5s"
  stop_early  = false

  ramp {
    from     = 20
    to       = 20
    duration = "10m"
  }
}

suite "short" {
  targets = ["plain"]
  idle    = "100ms"

  scenario "get" {
    request {
      path = "/"
    }
    load {
      connections = 2
      rate        = 100
      duration    = "600ms"
      warmup      = "100ms"
    }
  }
}

target "plain" {
  kind = "service"

  process {
    command = ["nginx", "-p", "./", "-c", "nginx.conf", "-e", "stderr"]

    file "nginx.conf" {
      content = <<-END
        daemon off;
        pid nginx.pid;
        events {}
        http {
          access_log off;
          %{for kind in ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"]}${kind}_temp_path tmp; %{endfor}
          server { listen ${listen.address}; return 200; }
        }
      END
    }
  }

  application {}
}

target "absent" {
  requires = ["no-such-program"]

  process {
    command = ["no-such-program"]
  }
}
