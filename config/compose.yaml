# One API process and two workers on PostgreSQL. From the project's root:
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > config/.env
#   docker compose -f config/compose.yaml run --build --rm api keys create TENANT
#   docker compose -f config/compose.yaml up --detach
#
# The jobs' files go on a shared volume. For S3, add RELABEL_STORAGE__URL and the AWS_* variables to config/.env.

name: relabel

x-relabel: &relabel
  build: ..
  environment:
    RELABEL_DATABASE__URL: postgres://relabel:${POSTGRES_PASSWORD:?put it in config/.env}@postgres/relabel
    RELABEL_STORAGE__URL: ${RELABEL_STORAGE__URL:-file:///data/blobs}
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 30s

services:
  api:
    <<: *relabel
    command: [serve, --role, api]
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *relabel
    command: [serve, --role, worker]
    deploy:
      replicas: 2
      resources:
        limits:
          # A worker admits jobs by this limit. Without one, each would count on the whole machine.
          memory: 8G

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: relabel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, relabel]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
  postgres:
