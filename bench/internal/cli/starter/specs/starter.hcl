# The built-in specs are loaded beside this one; `bench list specs` shows them all.

benchmark "starter" {
  # A target whose program is not installed is skipped.
  targets = ["my-proxy", "haproxy", "nginx"]
  profile = "starter"
  limits  = "half_cpu"
  fleet   = "local"

  # A target that crashes or cheats always fails the gate. A threshold block adds a bound of your own.
  gate {
    require = ["my-proxy"]
  }
}

profile "starter" {
  connections = 100
  timeout     = "1s"

  # Requests per second. Raise `to` if a result reads "at least".
  ramp {
    from     = 200
    to       = 40000
    duration = "20s"
  }
}

# This starts a small proxy that is part of bench. Put your own command in its place:
# it must listen on listen.address, forward to the origins, and stay in the foreground.
target "my-proxy" {
  process {
    command = [
      agent, "bench-reference-proxy",
      "-listen", listen.address,
      "-origins", join(",", origins[*].address),
      "-pool", tostring(profile.connections),
    ]
  }
}
