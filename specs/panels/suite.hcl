suite "panels" {
  description = "Three GET requests to a game panel that has one user and no game servers"
  targets     = ["pterodactyl", "pelican", "featherpanel", "hydrodactyl"]
  idle        = "3s"

  scenario "settings" {
    description = "Get a page or route that needs no login"
    tags        = ["anonymous"]
    unlike      = "the panels do different work here: they serve an application page, a health page or a JSON route"
    request {
      path    = "/"
      headers = { Accept = "text/html" }
    }
    expect {
      status = 200
    }
    load {
      connections = 32
      duration    = "10s"
    }
  }

  scenario "account" {
    description = "Get the account of the user who is logged in"
    tags        = ["authenticated"]
    request {
      path    = "/api/client/account"
      headers = { Accept = "application/json" }
    }
    expect {
      status   = 200
      contains = "benchmark@example.com"
    }
    load {
      connections = 32
      duration    = "10s"
    }
  }

  scenario "servers" {
    description = "List the user's game servers, of which there are none"
    tags        = ["authenticated"]
    request {
      path    = "/api/client"
      headers = { Accept = "application/json" }
    }
    expect {
      status   = 200
      contains = "pagination"
    }
    load {
      connections = 32
      duration    = "10s"
    }
  }
}
