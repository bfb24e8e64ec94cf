"""Tenants, their people and keys, and the rules that keep their rows apart."""
