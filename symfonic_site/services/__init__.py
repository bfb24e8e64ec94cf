"""Private copies of Postgres and Valkey, for when DATABASE_URL or REDIS_URL is unset."""
