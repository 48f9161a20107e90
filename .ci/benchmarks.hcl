# What the nightly and the weekly measure, and what passes. docs/nightly.md says how they are run.
# A run takes a copy of this file, so a target or a profile that names other files belongs in proxies/ or specs/.

# Without a cloud, on the runner itself.
benchmark "nightly" {
  targets = ["haproxy", "nginx", "traefik", "caddy", "direct"]
  profile = "c1k"
  limits  = "one_cpu"
  fleet   = "local"
  rounds  = 3

  # Where make history copies the results branch to. HISTORY takes its place.
  history = "../.tools/flows/history"

  # Well under the loss of 5% that must be caught.
  min_effect  = 0.02
  bisect_time = "20m"

  gate {
    # The direct baseline is rightly skipped under TLS.
    require = ["haproxy", "nginx", "traefik", "caddy"]
  }
}

benchmark "nightly-aws" {
  extends = "nightly"
  targets = ["zoxy", "haproxy", "nginx", "envoy", "pingora", "traefik", "caddy", "direct"]
  fleet   = "nightly-aws"

  gate {
    require = ["zoxy", "haproxy", "nginx", "envoy", "pingora", "traefik", "caddy"]
  }
}

fleet "nightly-aws" {
  runtime = "container"

  size "generator" {
    cores  = 4
    memory = "8GB"
  }

  size "target" {
    cores  = 4
    memory = "8GB"
  }

  size "origin" {
    count  = 4
    cores  = 2
    memory = "4GB"
  }
}

# The weekly runs every benchmark whose name begins with "weekly-". Each gets one runner, so that its targets can be compared.
benchmark "weekly-panels" {
  suite  = "panels"
  fleet  = "local"
  rounds = 3

  # The generator needs a CPU too. A public repository's runner has four. A private one's has two, and skips two_cpus.
  limits = ["one_cpu", "two_cpus"]

  gate {
    require = ["pterodactyl", "pelican", "featherpanel", "hydrodactyl"]
  }
}

benchmark "weekly-daemons" {
  extends = "weekly-panels"
  suite   = "daemons"

  # A runner is promised 14 GB of disk, and these trees would take most of it.
  skip = ["1g"]

  gate {
    require = ["pterodactyl-wings", "pelican-wings", "featherwings"]
  }
}
