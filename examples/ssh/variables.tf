variable "hosts" {
  description = "The machines: one target, and one or more generators and origins. Without a host_key, a machine must be in known_hosts. Default: those of the benchmark's fleet."
  type = list(object({
    name             = string
    role             = string # generator, target or origin
    address          = string # a host or an alias of ~/.ssh/config, with an optional port
    user             = optional(string)
    private_key_file = optional(string)
    host_key         = optional(string)
    known_hosts_file = optional(string)
    load_address     = optional(string) # for load traffic, if not the address that SSH arrives at
    direct           = optional(bool)   # goes around the bastion
  }))
  default = null
}

variable "bastion" {
  description = "The way to every host that is not direct."
  type = object({
    address          = string
    user             = optional(string)
    private_key_file = optional(string)
    host_key         = optional(string)
    known_hosts_file = optional(string)
  })
  default = null
}

variable "private_key_file" {
  description = "The key for every machine that names none. The keys that ssh would use are tried too."
  type        = string
  default     = null
}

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

variable "specs" {
  description = "Spec files or folders to read in place of this example's."
  type        = list(string)
  default     = null
}

variable "benchmark" {
  description = "The benchmark to run."
  type        = string
  default     = "ssh"
}

variable "shared" {
  description = "Publishes a run even if its generator and its target are one machine."
  type        = bool
  default     = null
}
