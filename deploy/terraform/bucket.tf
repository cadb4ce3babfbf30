resource "google_storage_bucket" "this" {
  project                     = var.project
  name                        = "${var.project}-${var.name}"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  versioning {
    enabled = true
  }

  lifecycle_rule {
    condition {
      days_since_noncurrent_time = var.history_days
    }

    action {
      type = "Delete"
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_storage_bucket_object" "policy" {
  bucket  = google_storage_bucket.this.name
  name    = "config/policy.yaml"
  content = var.policy
}

# Listing cannot be limited to a prefix, so reading is granted on the whole bucket.
resource "google_storage_bucket_iam_member" "read" {
  for_each = local.workers

  bucket = google_storage_bucket.this.name
  role   = "roles/storage.objectViewer"
  member = google_service_account.this[each.key].member
}

# The repair job acts on what state/ and config/ say, so the audit identity may write neither.
resource "google_storage_bucket_iam_member" "write" {
  for_each = { for worker, prefix in { audit = "reports/", repair = "state/" } : worker => prefix if contains(local.workers, worker) }

  bucket = google_storage_bucket.this.name
  role   = "roles/storage.objectUser"
  member = google_service_account.this[each.key].member

  condition {
    title      = "Only ${each.value}"
    expression = "resource.name.startsWith(\"projects/_/buckets/${google_storage_bucket.this.name}/objects/${each.value}\")"
  }
}
