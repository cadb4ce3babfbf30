output "bucket" {
  description = "Bucket that holds reports/, state/ and config/."
  value       = google_storage_bucket.this.name
}

output "jobs" {
  description = "Names of the Cloud Run jobs."
  value       = [for job in google_cloud_run_v2_job.this : job.name]
}

output "service_accounts" {
  description = "Address of each identity, for perimeter ingress rules."
  value       = { for purpose, account in google_service_account.this : purpose => account.email }
}
