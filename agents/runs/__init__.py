"""Durable runs: their states, their event log, and the conversations that hold them."""
