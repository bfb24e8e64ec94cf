# docs/deployment.md says which variables to set. The passwords go into URLs, so use letters and
# digits only.
name: symfonic

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-application: &application
  <<: *confined
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  # Any other variable of docs/configuration.md.
  env_file: [{path: symfonic.env, required: false}]
  environment:
    SYMFONIC_ENV: production
    SYMFONIC_TELEMETRY: logger
    DATABASE_URL: postgres://symfonic:${DATABASE_PASSWORD:?}@postgres:5432/symfonic
    REDIS_URL: redis://:${VALKEY_PASSWORD:?}@valkey:6379/0
    SECRET_KEY: ${SECRET_KEY:?}
    ALLOWED_HOSTS: ${ALLOWED_HOSTS:?}
    # These are passed on if they are set.
    ANTHROPIC_API_KEY:
    OPENAI_API_KEY:
    EMAIL_URL:
    SYMFONIC_METRICS_TOKEN:
  depends_on:
    migrate: {condition: service_completed_successfully}
    valkey: {condition: service_healthy}

services:
  migrate:
    <<: *application
    command: symfonic migrate --no-input
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *application
    # Above verbosity 0, Daphne logs each request's path and query.
    command: daphne --bind 0.0.0.0 --port 8000 --verbosity 0 symfonic_site.asgi:application
    # For the proxy that ends TLS, on this machine.
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1:8000"); c.request("GET", "/readyz"); exit(c.getresponse().status != 200)
      interval: 10s
      start_period: 60s

  turns:
    <<: *application
    command: >-
      celery --quiet --app=symfonic_site.celery worker --queues=turns --hostname=turns@%h
      --pool=threads --concurrency=32 --without-gossip --without-mingle
    stop_grace_period: 1m

  background:
    <<: *application
    command: >-
      celery --quiet --app=symfonic_site.celery worker --queues=background --hostname=background@%h
      --pool=threads --concurrency=8 --without-gossip --without-mingle
    stop_grace_period: 1m

  beat:
    <<: *application
    command: celery --quiet --app=symfonic_site.celery beat --schedule=beat-schedule

  postgres:
    <<: *confined
    image: pgvector/pgvector:pg18
    user: postgres
    # A failed statement, and an error's detail, would put people's words in the log.
    command: >-
      postgres -c max_connections=200 -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?}
    shm_size: 1gb
    volumes:
      - database:/var/lib/postgresql
      - ./database.sql:/docker-entrypoint-initdb.d/database.sql:ro
    healthcheck:
      # Over TCP, which stays closed until database.sql has run.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432]
      interval: 3s
      start_period: 60s

  valkey:
    <<: *confined
    image: valkey/valkey:9
    user: valkey
    # It saves nothing: Postgres is the truth, and this only wakes workers.
    command: [valkey-server, --save, "", --requirepass, "${VALKEY_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?}
    healthcheck:
      test: [CMD, valkey-cli, -e, -p, "6379", ping]
      interval: 3s

volumes:
  database:
