# Run scripts/make-env first. docs/production.md explains the rest.
name: summit-notify

x-product: &product
  build: .
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    PUBLIC_URL: ${PUBLIC_URL:?run scripts/make-env}
    SECRET_KEY: ${SECRET_KEY:?run scripts/make-env}
    ENCRYPTION_KEYS: ${ENCRYPTION_KEYS:?run scripts/make-env}
    DATABASE_URL: postgresql://summit:${POSTGRES_PASSWORD:?run scripts/make-env}@postgres/summit
    REDIS_URL: redis://redis:6379/0
  volumes:
    - data:/data # Media, which the web server and the workers share
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 45s # A call to Meta may take 30 seconds.
  logging: &logging
    driver: local # This driver rotates its logs.

services:
  web:
    <<: *product
    command: [summit-notify, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000 # For a proxy on this machine, and no one else
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *product
    command: [summit-notify, worker]
    healthcheck:
      test: [CMD, summit-notify, worker, --check]
      interval: 1m
      start_period: 2m

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: summit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/make-env}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, summit]
      interval: 5s
      start_period: 1m
    logging: *logging

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # It holds nothing that must survive a restart
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    logging: *logging

  proxy:
    profiles: [tls]
    image: caddy:2
    # Caddy takes a final slash in PUBLIC_URL for a path, and would answer every webhook with an empty 200.
    command:
      - sh
      - -c
      - PUBLIC_URL=$$(echo "$$PUBLIC_URL" | cut -d/ -f1-3) exec caddy run --config /etc/caddy/Caddyfile
    restart: unless-stopped
    environment:
      PUBLIC_URL: ${PUBLIC_URL:?run scripts/make-env}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [web]
    logging: *logging

volumes:
  data:
  postgres:
  certificates:
