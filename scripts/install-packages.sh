#!/usr/bin/env bash
# Installs whichever of the build's packages, and of those given as arguments, are missing.
set -euo pipefail

packages=(
  g++ cmake ninja-build pkgconf
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc grpc-proto libabsl-dev
  libtbb-dev libhwy-dev libcli11-dev libspdlog-dev libxxhash-dev libssl-dev
  prometheus-cpp-dev libevent-dev
  libgtest-dev libgmock-dev libbenchmark-dev
  "$@"
)

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu. The build needs your system's form of: ${packages[*]}"
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "These packages are missing and will be installed:"
printf '  %s\n' "${missing[@]}"

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
"${as_root[@]}" apt-get update
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install --yes --no-install-recommends "${missing[@]}"
