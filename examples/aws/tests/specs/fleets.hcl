fleet "wide" {
  runtime      = "container"
  boot_timeout = "30m"

  size "generator" {
    count  = 3
    cores  = 6
    memory = "4GiB"
  }

  size "target" {
    cores  = 4
    memory = "16GiB"
  }
}

benchmark "wide" {
  targets = ["haproxy"]
  profile = "c1k"
  fleet   = "wide"
}
