apiVersion: v2
name: vernier
description: Exact k-nearest, radius and distance-matrix queries on GPUs, over gRPC
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
