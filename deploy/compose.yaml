# Untested. Set EBBGATE_SECRET and POSTGRES_PASSWORD (each from `openssl rand -hex 32`), and keep them.
name: ebbgate

services:
  ebbgate:
    build: { context: .., dockerfile: deploy/Dockerfile }
    ports: ["127.0.0.1:8429:8429"]
    environment:
      EBBGATE_SECRET: ${EBBGATE_SECRET:?}
      EBBGATE_DATABASE_URL: postgres://ebbgate:${POSTGRES_PASSWORD:?}@postgres/ebbgate
      EBBGATE_REDIS_URL: redis://valkey
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_started }
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ebbgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ebbgate]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

  valkey:
    image: valkey/valkey:8
    command: [valkey-server, --maxmemory-policy, noeviction]
    volumes: ["valkey:/data"]
    restart: unless-stopped

volumes:
  postgres:
  valkey:
