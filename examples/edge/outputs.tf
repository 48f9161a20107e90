output "report" {
  description = "The page to open."
  value       = bench_report.this.html_path
}
