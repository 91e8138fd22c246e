# Set POSTGRES_PASSWORD, PLATEWATCH_TOKEN and RAY_AUTH_TOKEN, each to `openssl rand -hex 32`. Then:
# docker compose -f docker/compose.cluster.yml up --build --scale node=3
name: platewatch-cluster

x-ray-environment: &ray-environment
  RAY_AUTH_MODE: token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?}
  RAY_USAGE_STATS_ENABLED: "0"
  RAY_USAGE_STATS_REPORT_URL: "off" # or the head reports that it does not report
  RAY_worker_niceness: "0"

x-ray: &ray
  image: platewatch:cluster
  build:
    context: ..
    args:
      EXTRAS: "[postgres,ray]"
  entrypoint: ["sh", "-c"]
  environment: *ray-environment
  shm_size: 256m
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: platewatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=platewatch"]
      interval: 5s
    restart: unless-stopped

  head:
    <<: *ray
    # Without that file, Ray asks the clouds' metadata servers where it runs.
    command:
      - >-
        echo '{}' > ~/ray_bootstrap_config.yaml &&
        exec ray start --block --head --port=6379 --num-cpus=0
        --include-dashboard=false --object-store-memory=150000000
    healthcheck:
      test: ["CMD", "python", "-c", "import socket; socket.create_connection((socket.gethostname(), 6379))"]
      interval: 5s

  node:
    <<: *ray
    command:
      - exec ray start --block --address=head:6379 --object-store-memory=150000000
    healthcheck:
      disable: true
    depends_on:
      head: { condition: service_healthy }
    deploy:
      replicas: 2

  api:
    <<: *ray
    # An API process joins Ray through a node of its own, which takes no cameras.
    command:
      - >-
        ray start --address=head:6379 --num-cpus=0 --object-store-memory=150000000 &&
        exec platewatch serve --ray head:6379
    environment:
      <<: *ray-environment
      PLATEWATCH_DATABASE: postgresql://platewatch:${POSTGRES_PASSWORD:?}@postgres/platewatch
      PLATEWATCH_TOKEN: ${PLATEWATCH_TOKEN:?}
    ports:
      - "127.0.0.1:8000-8001:8000" # drop the address to open it to your network
    depends_on:
      head: { condition: service_healthy }
      postgres: { condition: service_healthy }
    deploy:
      replicas: 2

volumes:
  database:
