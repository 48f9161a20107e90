target "pelican" {
  description = "Pelican Panel, whose SQLite database counts toward its own CPU and memory"
  extends     = "pelican"
}

template "pelican" {
  extends = "laravel-panel"
  vars = {
    image = "ghcr.io/pelican/panel:latest"
    env   = {}
  }

  container {
    image = vars.image
    port  = 80
    env = merge(vars.laravel_env, {
      APP_URL       = "http://${listen.address}"
      APP_INSTALLED = "true"
      BEHIND_PROXY  = "true"
      DB_CONNECTION = "sqlite"
      XDG_DATA_HOME = "/pelican-data"
    }, vars.env)
  }

  application {
    ready {
      path = "/up"
    }

    version {
      command = vars.print_version
      pattern = "(?m)^(\\S+)$"
    }

    step "create-user" {
      command  = concat(vars.make_user, ["--admin", "1", "--email", vars.email, "--username", vars.username, "--password", vars.password])
      tolerate = "already been taken"
    }

    # The scenarios use an account key in place of a login.
    step "create-key" {
      command = ["php", "artisan", "tinker", "--execute", <<-PHP
        $key = App\Models\ApiKey::forceCreate([
          'user_id' => App\Models\User::where('username', '${vars.username}')->firstOrFail()->id,
          'key_type' => App\Models\ApiKey::TYPE_ACCOUNT,
          'identifier' => 'pacc_' . Illuminate\Support\Str::random(11),
          'token' => Illuminate\Support\Str::random(32),
          'memo' => 'bench',
          'allowed_ips' => [],
          'permissions' => [],
        ]);
        echo $key->identifier, $key->token, PHP_EOL;
      PHP
      ]
      capture "key" {
        pattern = "(pacc_\\w{43})"
      }
    }

    route "settings" {
      path = "/up"
    }

    route "account" {
      headers = { Authorization = "Bearer ${captured.key}" }
    }

    route "servers" {
      headers = { Authorization = "Bearer ${captured.key}" }
    }
  }
}
