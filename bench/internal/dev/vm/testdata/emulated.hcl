# The benchmark of examples/local, at a load that an emulated processor can carry.

benchmark "local" {
  targets  = ["haproxy", "nginx", "reference", "direct"]
  profile  = "emulated"
  limits   = "emulated"
  fleet    = "local"
  no_pairs = true
}

profile "emulated" {
  connections = 4
  timeout     = "5s"
  warmup      = "200ms"
  cooldown    = "0s"

  ramp {
    from     = 50
    to       = 150
    duration = "2s"
  }
}

limits "emulated" {
  cpus   = 0.5
  memory = "1GiB"
}

fleet "this_machine" {
  host "generator" {
    role             = "generator"
    address          = "127.0.0.1"
    private_key_file = "/home/user/.ssh/id_ed25519"
  }
  host "target" {
    role             = "target"
    address          = "127.0.0.1"
    private_key_file = "/home/user/.ssh/id_ed25519"
  }
}
