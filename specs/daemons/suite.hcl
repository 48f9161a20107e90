# Paths follow each target's prefix, which leads to the files of its game server.
suite "daemons" {
  description = "List, download, upload, pack, unpack and delete a game server's files through its daemon"
  targets     = ["pterodactyl-wings", "pelican-wings", "featherwings"]
  # A daemon measures its servers' folders when it boots.
  settle = "10s"
  idle   = "3s"

  fixture "small.bin" {
    file {
      size = "4KiB"
    }
  }

  fixture "chunk.bin" {
    file {
      size = "8MiB"
    }
  }

  fixture "list-50" {
    files {
      count = 50
      size  = 256
      text  = true
      path  = "entry-{index:5}.dat"
    }
  }

  fixture "list-5000" {
    files {
      count = 5000
      size  = 256
      text  = true
      path  = "entry-{index:5}.dat"
    }
  }

  fixture "list-50000" {
    files {
      count = 50000
      size  = 256
      text  = true
      path  = "entry-{index:5}.dat"
    }
  }

  fixture "tree-100m" {
    files {
      count      = 2000
      size       = "4KiB"
      text       = true
      path       = "plugins/plugin-{folder:3}/config-{file:3}.yml"
      per_folder = 100
    }
    files {
      count      = 60
      size       = "1MiB"
      path       = "world/region/r.{folder}.{file}.mca"
      per_folder = 32
    }
    files {
      count = 1
      size  = "32MiB"
      path  = "libraries/library-{index}.jar"
    }
  }

  fixture "tree-1g" {
    files {
      count      = 21000
      size       = "4KiB"
      text       = true
      path       = "plugins/plugin-{folder:3}/config-{file:3}.yml"
      per_folder = 100
    }
    files {
      count      = 686
      size       = "1MiB"
      path       = "world/region/r.{folder}.{file}.mca"
      per_folder = 32
    }
    files {
      count = 8
      size  = "32MiB"
      path  = "libraries/library-{index}.jar"
    }
  }

  fixture "tree-many" {
    files {
      count      = 50000
      size       = 256
      text       = true
      path       = "plugins/plugin-{folder:3}/config-{file:3}.yml"
      per_folder = 100
    }
  }

  fixture "input-100m.tar.gz" {
    archive {
      of     = "tree-100m"
      format = "tar.gz"
      top    = "extracted"
    }
  }

  fixture "input-1g.tar.gz" {
    archive {
      of     = "tree-1g"
      format = "tar.gz"
      top    = "extracted"
    }
  }

  fixture "input-many.tar.gz" {
    archive {
      of     = "tree-many"
      format = "tar.gz"
      top    = "extracted"
    }
  }

  fixture "input-100m.zip" {
    archive {
      of     = "tree-100m"
      format = "zip"
      top    = "extracted"
    }
  }

  fixture "input-1g.zip" {
    archive {
      of     = "tree-1g"
      format = "zip"
      top    = "extracted"
    }
  }

  scenario "system" {
    description = "Get the daemon's version and facts about its host"
    tags        = ["load"]
    unlike      = "each daemon asks the Docker engine on every request, so the rate is mostly the engine's"
    expect {
      status   = 200
      contains = "\"version\""
    }
    load {
      connections = 32
      duration    = "10s"
    }
  }

  scenario "list-50" {
    description = "List a folder of 50 files"
    tags        = ["load", "list"]
    fixtures    = ["list-50"]
    request {
      path = "/list-directory?directory=%2Flist-50"
    }
    expect {
      status   = 200
      contains = "entry-00049.dat"
    }
    load {
      connections = 32
      duration    = "10s"
    }
  }

  scenario "list-5000" {
    description = "List a folder of 5,000 files"
    tags        = ["task", "list"]
    fixtures    = ["list-5000"]
    request {
      path = "/list-directory?directory=%2Flist-5000"
    }
    expect {
      json_length = 5000
    }
    task {
      runs = 10
    }
  }

  scenario "list-50000" {
    description = "List a folder of 50,000 files"
    tags        = ["task", "list"]
    fixtures    = ["list-50000"]
    request {
      path = "/list-directory?directory=%2Flist-50000"
    }
    expect {
      json_length = 50000
    }
    task {
      runs = 10
    }
  }

  scenario "download-4k" {
    description = "Download a file of 4 KiB"
    tags        = ["load", "download"]
    fixtures    = ["small.bin"]
    request {
      path = "/contents?file=%2Fsmall.bin&download=true"
    }
    expect {
      status  = 200
      fixture = "small.bin"
    }
    load {
      connections = 32
      duration    = "10s"
    }
  }

  scenario "download-8m" {
    description = "Download a file of 8 MiB"
    tags        = ["load", "download"]
    fixtures    = ["chunk.bin"]
    request {
      path = "/contents?file=%2Fchunk.bin&download=true"
    }
    expect {
      status  = 200
      fixture = "chunk.bin"
    }
    load {
      connections = 8
      duration    = "10s"
    }
  }

  scenario "chmod" {
    description = "Set one file's permissions"
    tags        = ["load"]
    fixtures    = ["small.bin"]
    request {
      path    = "/chmod"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", files = [{ file = "small.bin", mode = "644" }] })
    }
    expect {
      status = 204
    }
    load {
      connections = 32
      duration    = "10s"
    }
  }

  # A daemon that reads neither name nor extension writes archive-DATE.tar.gz.
  scenario "compress-tar-100m" {
    description = "Pack 105 MB in 2,061 files into a tar.gz. The daemons compress at different levels, so read the time together with the output size"
    tags        = ["task", "compress", "tar.gz", "100m"]
    fixtures    = ["tree-100m"]
    request {
      path    = "/compress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", files = ["tree-100m"], name = "archive-bench", extension = "tar.gz" })
    }
    task {
      runs   = 5
      credit = "tree-100m"
      reset {
        remove = ["archive-*"]
        sync   = true
      }
      check {
        paths      = ["archive-*.tar.gz"]
        archive_of = "tree-100m"
      }
    }
  }

  scenario "compress-tar-1g" {
    description = "Pack 1.07 GB in 21,694 files into a tar.gz. The daemons compress at different levels, so read the time together with the output size"
    tags        = ["task", "compress", "tar.gz", "1g"]
    fixtures    = ["tree-1g"]
    request {
      path    = "/compress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", files = ["tree-1g"], name = "archive-bench", extension = "tar.gz" })
    }
    task {
      runs   = 5
      credit = "tree-1g"
      reset {
        remove = ["archive-*"]
        sync   = true
      }
      check {
        paths      = ["archive-*.tar.gz"]
        archive_of = "tree-1g"
      }
    }
  }

  scenario "compress-tar-many" {
    description = "Pack 50,000 files of 256 bytes into a tar.gz. The daemons compress at different levels, so read the time together with the output size"
    tags        = ["task", "compress", "tar.gz", "many"]
    fixtures    = ["tree-many"]
    request {
      path    = "/compress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", files = ["tree-many"], name = "archive-bench", extension = "tar.gz" })
    }
    task {
      runs   = 5
      credit = "tree-many"
      reset {
        remove = ["archive-*"]
        sync   = true
      }
      check {
        paths      = ["archive-*.tar.gz"]
        archive_of = "tree-many"
      }
    }
  }

  scenario "compress-zip-100m" {
    description = "Pack 105 MB in 2,061 files into a zip. Pelican Wings and FeatherWings store the files without compressing them, so their MB/s is that of a copy"
    tags        = ["task", "compress", "zip", "100m"]
    fixtures    = ["tree-100m"]
    request {
      path    = "/compress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", files = ["tree-100m"], name = "archive-bench", extension = "zip" })
    }
    task {
      runs   = 5
      credit = "tree-100m"
      reset {
        remove = ["archive-*"]
        sync   = true
      }
      check {
        paths      = ["archive-*.zip"]
        archive_of = "tree-100m"
      }
    }
  }

  scenario "decompress-tar-100m" {
    description = "Unpack 105 MB in 2,061 files from a tar.gz"
    tags        = ["task", "decompress", "tar.gz", "100m"]
    fixtures    = ["input-100m.tar.gz"]
    request {
      path    = "/decompress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", file = "input-100m.tar.gz" })
    }
    task {
      runs   = 5
      credit = "tree-100m"
      reset {
        remove = ["extracted"]
        sync   = true
      }
      check {
        paths   = ["extracted"]
        same_as = "tree-100m"
      }
    }
  }

  scenario "decompress-tar-1g" {
    description = "Unpack 1.07 GB in 21,694 files from a tar.gz"
    tags        = ["task", "decompress", "tar.gz", "1g"]
    fixtures    = ["input-1g.tar.gz"]
    request {
      path    = "/decompress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", file = "input-1g.tar.gz" })
    }
    task {
      runs   = 5
      credit = "tree-1g"
      reset {
        remove = ["extracted"]
        sync   = true
      }
      check {
        paths   = ["extracted"]
        same_as = "tree-1g"
      }
    }
  }

  scenario "decompress-tar-many" {
    description = "Unpack 50,000 files of 256 bytes from a tar.gz"
    tags        = ["task", "decompress", "tar.gz", "many"]
    fixtures    = ["input-many.tar.gz"]
    request {
      path    = "/decompress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", file = "input-many.tar.gz" })
    }
    task {
      runs   = 5
      credit = "tree-many"
      reset {
        remove = ["extracted"]
        sync   = true
      }
      check {
        paths   = ["extracted"]
        same_as = "tree-many"
      }
    }
  }

  scenario "decompress-zip-100m" {
    description = "Unpack 105 MB in 2,061 files from a zip"
    tags        = ["task", "decompress", "zip", "100m"]
    fixtures    = ["input-100m.zip"]
    request {
      path    = "/decompress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", file = "input-100m.zip" })
    }
    task {
      runs   = 5
      credit = "tree-100m"
      reset {
        remove = ["extracted"]
        sync   = true
      }
      check {
        paths   = ["extracted"]
        same_as = "tree-100m"
      }
    }
  }

  scenario "decompress-zip-1g" {
    description = "Unpack 1.07 GB in 21,694 files from a zip"
    tags        = ["task", "decompress", "zip", "1g"]
    fixtures    = ["input-1g.zip"]
    request {
      path    = "/decompress"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", file = "input-1g.zip" })
    }
    task {
      runs   = 5
      credit = "tree-1g"
      reset {
        remove = ["extracted"]
        sync   = true
      }
      check {
        paths   = ["extracted"]
        same_as = "tree-1g"
      }
    }
  }

  scenario "delete-100m" {
    description = "Delete a folder that holds 105 MB in 2,061 files"
    tags        = ["task", "delete", "100m"]
    request {
      path    = "/delete"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", files = ["delete-me"] })
    }
    task {
      runs = 5
      reset {
        copy = { delete-me = "tree-100m" }
        sync = true
      }
      check {
        paths  = ["delete-me"]
        absent = true
      }
    }
  }

  scenario "delete-1g" {
    description = "Delete a folder that holds 1.07 GB in 21,694 files"
    tags        = ["task", "delete", "1g"]
    request {
      path    = "/delete"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", files = ["delete-me"] })
    }
    task {
      runs = 5
      reset {
        copy = { delete-me = "tree-1g" }
        sync = true
      }
      check {
        paths  = ["delete-me"]
        absent = true
      }
    }
  }

  scenario "delete-many" {
    description = "Delete a folder that holds 50,000 files of 256 bytes"
    tags        = ["task", "delete", "many"]
    request {
      path    = "/delete"
      headers = { Content-Type = "application/json" }
      body    = jsonencode({ root = "/", files = ["delete-me"] })
    }
    task {
      runs = 5
      reset {
        copy = { delete-me = "tree-many" }
        sync = true
      }
      check {
        paths  = ["delete-me"]
        absent = true
      }
    }
  }

  scenario "upload" {
    description = "Upload a file of 256 MiB"
    tags        = ["task"]
    request {
      path      = "/write?file=%2Fupload.bin"
      headers   = { Content-Type = "application/octet-stream" }
      body_size = "256MiB"
    }
    task {
      runs = 5
      reset {
        remove = ["upload.bin"]
        sync   = true
      }
      check {
        paths        = ["upload.bin"]
        same_as_body = true
      }
    }
  }
}
