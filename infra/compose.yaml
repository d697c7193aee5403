# The whole service on one machine. docs/operations.md says how to fill in .env and start it.
name: lectrack

x-lectrack: &lectrack
  image: lectrack:0.1.0
  pull_policy: never
  init: true
  restart: unless-stopped
  environment:
    LECTRACK_DATABASE_URL: postgresql://lectrack:${POSTGRES_PASSWORD:?}@postgres/lectrack
    LECTRACK_STORE_URL: s3://lectrack
    LECTRACK_S3_ENDPOINT: http://s3:8333
    LECTRACK_S3_ACCESS_KEY: lectrack
    LECTRACK_S3_SECRET_KEY: ${S3_SECRET_KEY:?}
    LECTRACK_RECORDINGS: /recordings
    LECTRACK_TIMEZONE: ${TIMEZONE:?}
    LECTRACK_WEB_PASSWORD: ${WEB_PASSWORD:?}
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_API_AUTH_STRING: lectrack:${PREFECT_PASSWORD:?}
  env_file:
    - { path: lectrack.env, required: false }
  volumes:
    - lectrack:/data
    - ${RECORDINGS:?}:/recordings:ro
  depends_on:
    postgres: { condition: service_healthy }
    s3: { condition: service_healthy }
    s3-port: { condition: service_started }
    prefect: { condition: service_healthy }

services:
  postgres:
    image: postgres:17.6-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: lectrack
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    configs:
      - { source: prefect-database, target: /docker-entrypoint-initdb.d/prefect.sql }
    volumes: [postgres:/var/lib/postgresql/data]
    ports: ["127.0.0.1:8471:5432"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, lectrack]
      interval: 5s
      retries: 24

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # It listens on its own loopback only: its gRPC ports, S3's too, ask for no credentials.
    command: >-
      server -dir=/data -ip=127.0.0.1 -s3 -s3.port=8332 -s3.port.iceberg=0
      -master.volumeSizeLimitMB=1024 -volume.max=0
    environment:
      AWS_ACCESS_KEY_ID: lectrack
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?}
    volumes: [s3:/data]
    ports: ["127.0.0.1:8472:8333"]
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8332/healthz"]
      interval: 5s
      retries: 24

  # Opens the one port that asks for keys to the other containers.
  s3-port:
    image: alpine/socat:1.8.0.0
    restart: unless-stopped
    network_mode: service:s3
    command: TCP-LISTEN:8333,fork,reuseaddr TCP:127.0.0.1:8332
    environment: {}

  prefect:
    <<: *lectrack
    # Built here, once, for every service but the GPU's worker.
    build: { context: .., dockerfile: infra/Dockerfile }
    env_file: []
    command: prefect server start --host 0.0.0.0
    environment:
      PREFECT_HOME: /data/prefect
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://lectrack:${POSTGRES_PASSWORD:?}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: lectrack:${PREFECT_PASSWORD:?}
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /data/prefect/ui
      PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED: events,flow_runs
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      DO_NOT_TRACK: "1"
    volumes: [prefect:/data]
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      retries: 24

  worker:
    <<: *lectrack
    profiles: [cpu]
    command: lectrack worker --device cpu
    stop_grace_period: 30s

  worker-gpu:
    <<: *lectrack
    profiles: [gpu]
    image: lectrack:0.1.0-gpu
    build: { context: .., dockerfile: infra/Dockerfile, args: { EXTRAS: gpu } }
    command: lectrack worker --device cuda --limit ${GPU_LIMIT:-2}
    stop_grace_period: 30s
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  dashboard:
    <<: *lectrack
    command: lectrack serve --host 0.0.0.0 --port 8470
    ports: ["127.0.0.1:8470:8470"]

configs:
  prefect-database:
    content: CREATE DATABASE prefect;

volumes:
  postgres:
  s3:
  prefect:
  lectrack:
