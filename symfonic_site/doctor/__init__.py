"""Inspects an installation. It calls no hosted model, and mends nothing."""
