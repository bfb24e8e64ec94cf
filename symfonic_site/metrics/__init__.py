"""Prometheus metrics for the whole installation. No label names a tenant or a person."""
