"""Embedded Postgres and Valkey servers, for when DATABASE_URL or REDIS_URL is unset."""
