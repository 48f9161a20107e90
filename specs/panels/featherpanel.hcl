target "featherpanel" {
  description = "FeatherPanel's backend, with MariaDB and Redis"
  extends     = "featherpanel"
}

template "featherpanel" {
  extends = "panel"
  vars = {
    image          = "ghcr.io/mythicalltd/featherpanel-backend:latest"
    env            = {}
    cache_password = "throwaway-cache"
  }

  container {
    image = vars.image
    port  = 80
    env = merge({
      TZ                      = "Etc/UTC"
      DATABASE_HOST           = "mysql"
      DATABASE_PORT           = 3306
      DATABASE_DATABASE       = vars.database_env.MYSQL_DATABASE
      DATABASE_USER           = vars.database_env.MYSQL_USER
      DATABASE_PASSWORD       = vars.database_env.MYSQL_PASSWORD
      DATABASE_ENCRYPTION     = "xchacha20"
      REDIS_HOST              = "redis"
      REDIS_PASSWORD          = vars.cache_password
      TRUST_PROXY_HEADERS     = "true"
      PANEL_DOCKER_DEPLOYMENT = "true"
      FRANKENPHP_WORKER       = "true"
    }, vars.env)

    # Without _enabled_explicit, the panel turns its limiter back on.
    file "ratelimit.json" {
      content = jsonencode({ _enabled = false, _enabled_explicit = true, routes = {} })
    }

    mount "/var/www/html/storage/config/ratelimit.json" {
      source    = "ratelimit.json"
      read_only = true
    }

    # The image's start script writes these two names into its config, and waits up to 30 s for "mysql".
    service "mysql" {
      image = vars.database_image
      env   = vars.database_env

      health {
        command  = vars.database_health
        interval = "500ms"
      }
    }

    service "redis" {
      image   = vars.cache_image
      command = ["redis-server", "--requirepass", vars.cache_password]
    }
  }

  application {
    ready {
      path = "/api/system/settings"
    }

    version {
      request {
        path = "/api/system/settings"
      }
      json = "data.settings.app_version"
    }

    step "register" {
      request {
        method  = "PUT"
        path    = "/api/user/auth/register"
        headers = vars.json_headers
        body    = jsonencode({ username = vars.username, email = vars.email, password = vars.password, first_name = "Bench", last_name = "Mark" })
      }
      tolerate = "ALREADY_EXISTS"
    }

    step "login" {
      request {
        method  = "PUT"
        path    = "/api/user/auth/login"
        headers = vars.json_headers
        body    = jsonencode({ username_or_email = vars.username, password = vars.password })
      }
      capture "token" {
        cookie = "remember_token"
      }
    }

    route "settings" {
      path    = "/api/system/settings"
      headers = { Accept = "application/json" }
    }

    route "account" {
      path    = "/api/user/session"
      headers = { Cookie = "remember_token=${captured.token}" }
    }

    route "servers" {
      path    = "/api/user/servers"
      headers = { Cookie = "remember_token=${captured.token}" }
    }
  }
}
