variable "results_dir" {
  description = "The folder for runs and the report."
  type        = string
  default     = "results"
}

variable "run_id" {
  description = "Any text. A new value measures again."
  type        = string
  default     = null
}

variable "targets" {
  description = "The proxies to choose from."
  type        = list(string)
  default     = ["haproxy", "nginx", "caddy", "traefik"]
}

variable "rounds" {
  description = "Fresh instances of each proxy. It takes four to rank them."
  type        = number
  default     = 4
}
