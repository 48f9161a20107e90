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
  description = "Spec files or folders to read in place of this example's."
  type        = list(string)
  default     = null
}

variable "benchmark" {
  description = "The benchmark to run."
  type        = string
  default     = "aws"
}

variable "packages" {
  description = "The Ubuntu packages to install, by role."
  type        = map(list(string))
  default     = { target = ["haproxy", "nginx"], origin = ["nginx"] }
}

variable "results_dir" {
  description = "The folder for runs and the report."
  type        = string
  default     = "results"
}
