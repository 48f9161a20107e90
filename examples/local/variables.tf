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
  description = "The targets to measure. One whose program is not installed is skipped."
  type        = list(string)
  default     = ["haproxy", "nginx", "reference", "direct"]
}

variable "profile" {
  description = "The workload."
  type        = string
  default     = "quick"
}

variable "limits" {
  description = "Each target's share of the machine. With half a CPU, a proxy reaches its own limit even on two cores."
  type        = string
  default     = "half_cpu"
}

variable "rounds" {
  description = "How many times each target is measured. Default: once."
  type        = number
  default     = null
}

variable "specs" {
  description = "Spec files or folders to load beside the built-in ones."
  type        = list(string)
  default     = null
}

variable "require" {
  description = "The targets that may not be skipped."
  type        = list(string)
  default     = null
}

variable "history" {
  description = "A folder, or s3://BUCKET/PREFIX, to publish each run to and to judge it against."
  type        = string
  default     = null
}

variable "max_regression" {
  description = "The largest loss that passes, as a share. Default: min_effect for a pair's throughput, and else 0.05."
  type        = number
  default     = null
}

variable "baselines" {
  description = "By a target's name, the name of another target to pair it with."
  type        = map(string)
  default     = {}
}

variable "baseline_refs" {
  description = "By a target's name, a ref of its own git source to pair it with."
  type        = map(string)
  default     = null
}

variable "min_effect" {
  description = "The smallest change against a baseline that counts, as a share. Keep it well under the loss that must be caught."
  type        = number
  default     = 0.02
}

variable "max_time" {
  description = "How long each pair may take. Default: two minutes against a baseline."
  type        = string
  default     = null
}

variable "bisect_time" {
  description = "How long to search for the commits that made targets slower than their baselines. Default: not at all."
  type        = string
  default     = null
}

variable "cpu_profile" {
  description = "Also samples each target just under its knee, for flame graphs."
  type        = bool
  default     = null
}
