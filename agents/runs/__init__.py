"""Durable runs: started by a request, performed by a worker, read from their log."""
