"""Runs consolidation with the tenant's domain and the metered model, now or on a worker."""
