target "pterodactyl-wings" {
  description = "Pterodactyl Wings, with a mock in place of its panel"
  extends     = "pterodactyl-wings"
}

template "pterodactyl-wings" {
  extends = "wings"
  vars = {
    image   = "ghcr.io/pterodactyl/wings:latest"
    name    = "pterodactyl"
    network = "pterodactyl_nw"
    subnet  = 28
    no_zip  = "it creates only tar.gz archives"
  }
}

target "pelican-wings" {
  description = "Pelican Wings, with a mock in place of its panel"
  extends     = "pelican-wings"
}

template "pelican-wings" {
  extends = "wings"
  vars = {
    image   = "ghcr.io/pelican/wings:latest"
    name    = "pelican"
    network = "pelican_nw"
    subnet  = 29
  }
}

target "featherwings" {
  description = "FeatherWings, with a mock in place of its panel"
  extends     = "featherwings"
}

template "featherwings" {
  extends = "wings"
  vars = {
    image   = "ghcr.io/mythicalltd/featherwings:latest"
    name    = "featherpanel"
    network = "featherwings_nw"
    subnet  = 30
    config  = { sentry = { enabled = false } }
  }
}
