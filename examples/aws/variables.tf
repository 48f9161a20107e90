variable "run_id" {
  description = "Tags everything. A new value makes new machines and measures again."
  type        = string
}

variable "runner_cidr" {
  description = "The public address of the machine that applies, such as 192.0.2.7/32."
  type        = string
}

variable "region" {
  description = "The AWS region."
  type        = string
  default     = "us-east-2"
}

variable "ttl_minutes" {
  description = "Each machine terminates itself this long after it boots. It must outlast the run."
  type        = number
  default     = 180
}

variable "specs" {
  description = "Spec files or folders, beside the built-in specs."
  type        = list(string)
  default     = []
}

variable "fleet" {
  description = "The fleet block whose sizes the machines get."
  type        = string
  default     = "standard"
}

variable "runtime" {
  description = "process or container, in place of the fleet block's choice."
  type        = string
  default     = null
}

variable "targets" {
  description = "The targets to measure. One whose program is not installed is skipped."
  type        = list(string)
  default     = ["haproxy", "nginx", "direct"]
}

variable "packages" {
  description = "The Ubuntu packages to install, by role."
  type        = map(list(string))
  default     = { target = ["haproxy", "nginx"], origin = ["nginx"] }
}

variable "profile" {
  description = "The workload."
  type        = string
  default     = "c1k"
}

variable "limits" {
  description = "Each target's share of its machine."
  type        = string
  default     = "one_cpu"
}

variable "rounds" {
  description = "How many times each target is measured."
  type        = number
  default     = 3
}

variable "results_dir" {
  description = "The folder for runs and the report."
  type        = string
  default     = "results"
}

variable "history" {
  description = "A folder, or s3://BUCKET/PREFIX, whose last build of each target it is paired with. Nothing is published there."
  type        = string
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
