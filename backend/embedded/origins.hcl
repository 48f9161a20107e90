# Served by the agent itself. Only this kind of origin signs its replies.
origins "embedded" {
  count = 4
  bodies = {
    "/64"     = 64
    "/1k"     = "1KiB"
    "/10k"    = "10KiB"
    "/100k"   = "100KiB"
    "/upload" = 64
  }
}

# The same, with the wait of a real application, so that requests are in flight when something happens.
origins "embedded-20ms" {
  count = 4
  delay = "20ms"
  bodies = {
    "/64"     = 64
    "/1k"     = "1KiB"
    "/10k"    = "10KiB"
    "/100k"   = "100KiB"
    "/upload" = 64
  }
}
