# `make up` writes the secrets to .env and starts this. docs/operations.md has the rest.
name: evorules

x-logging: &logging
  driver: local # which rotates its files

x-required: ${EVORULES_API_KEY:?run make up to write it to .env}

x-urls: &urls
  EVORULES_DATABASE_URL: postgresql://evorules:${POSTGRES_PASSWORD:?run make up to write it to .env}@postgres:5432/evorules
  EVORULES_BROKER_URL: redis://:${REDIS_PASSWORD:?run make up to write it to .env}@redis:6379/0

x-evorules: &evorules
  image: evorules:local
  pull_policy: never # `migrate` builds it
  env_file: .env # any other setting that you add there
  environment:
    <<: *urls
    EVORULES_API_KEY: "" # only the service is given it
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging
  restart: unless-stopped
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgres:
    image: postgres:17
    command: [postgres, -c, "max_connections=${POSTGRES_MAX_CONNECTIONS:-200}"]
    environment:
      POSTGRES_USER: evorules
      POSTGRES_DB: evorules
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make up to write it to .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP: while the image first sets the database up, a temporary server answers on the socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, evorules]
      interval: 5s
      start_period: 60s
    logging: *logging
    restart: unless-stopped

  redis:
    image: redis:7.2
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?run make up to write it to .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make up to write it to .env}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      start_period: 30s
    logging: *logging
    restart: unless-stopped

  migrate:
    <<: *evorules
    build: .
    pull_policy: build
    command: [evorules, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  service:
    <<: *evorules
    command: [evorules, serve, --host, 0.0.0.0, --port, "8000", --workers, "${API_PROCESSES:-1}"]
    environment: *urls # the key comes by env_file, which a key in the shell cannot override
    ports: ["${API_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        # Not through a proxy that Docker's own configuration may have put in the environment.
        - import http.client as h; c = h.HTTPConnection("127.0.0.1", 8000); c.request("GET", "/health/ready"); exit(c.getresponse().status != 200)
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *evorules
    command: [evorules, worker]
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      test: [CMD, python, -m, evorules_worker.health]
      interval: 30s
      timeout: 20s
      start_period: 60s

volumes:
  postgres:
  redis:
