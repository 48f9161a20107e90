# What the built-in proxies ask of the vars that they share. Some would ignore a wrong value in silence.
template "proxy-vars" {
  validation {
    condition     = can(regex("^([1-9][0-9]*|auto)$", try(vars.workers, 1)))
    error_message = "workers must be a whole number from 1, or \"auto\""
  }

  validation {
    condition     = can(regex("^[1-9][0-9]*$", try(vars.backlog, 1)))
    error_message = "backlog must be a whole number from 1"
  }

  validation {
    condition     = can(regex("^[1-9][0-9]*$", try(coalesce(vars.pool, 1), 1)))
    error_message = "pool must be a whole number from 1, or null"
  }

  validation {
    condition     = try(tobytes(try(coalesce(vars.buffer_size, 1), 1)) > 0, false)
    error_message = "buffer_size must be a size, such as \"16k\", or null"
  }
}
