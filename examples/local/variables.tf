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
  default     = "local"
}
