# Gives the server of compose.yaml every GPU. Needs the NVIDIA Container Toolkit.
services:
  vernier:
    environment:
      VERNIER_BACKEND: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
