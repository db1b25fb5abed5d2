#!/usr/bin/env bash
# Prints how many compilers can run at once: one a core, if each can have 2 GiB.
set -euo pipefail

bytes=$(($(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo) * 1024))

# A container may be allowed less than the machine has.
for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
  limit=$(cat "$file" 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit < bytes)); then bytes=$limit; fi
done

jobs=$((bytes >> 31))
cores=$(nproc)
echo $((jobs < 1 ? 1 : jobs < cores ? jobs : cores))
