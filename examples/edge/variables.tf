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
