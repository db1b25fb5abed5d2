# A server and Prometheus on one machine:
#
#   docker compose -f deploy/compose.yaml up                             # on the CPU
#   docker compose -f deploy/compose.yaml -f deploy/compose.gpu.yaml up  # on every GPU
name: vernier

x-restricted: &restricted
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  vernier:
    <<: *restricted
    image: vernier:0.1.0
    build: ..
    # As open as a server on loopback, which is the only place where its port is published.
    command: [--insecure, --drain-delay=0]
    ports: ["127.0.0.1:7450:7450"]
    volumes: ["sets:/var/lib/vernier"]
    tmpfs: [/tmp]
    stop_grace_period: 20s
    healthcheck:
      test: [CMD, vernier, list]
      start_period: 10m

  prometheus:
    <<: *restricted
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring:/etc/prometheus:ro
      - metrics:/prometheus

volumes:
  sets:
  metrics:
