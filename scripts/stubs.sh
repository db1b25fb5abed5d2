#!/usr/bin/env bash
# Generates the API's stubs for the examples' tests and lints. Usage: scripts/stubs.sh python|go DIR
# DIR then goes in PYTHONPATH or GOPATH. Needs grpcio-tools, or protoc-gen-go and protoc-gen-go-grpc.
set -euo pipefail
mkdir -p "$2"
out=$(realpath "$2")
cd "$(dirname "$0")/../proto"

if [[ $1 == python ]]; then
  python3 -m grpc_tools.protoc -I. --{python,pyi,grpc_python}_out="$out" vernier/v1/*.proto
else
  mkdir -p "$out/src"
  protoc -I. --{go,go-grpc}_out="$out/src" vernier/v1/*.proto
fi
