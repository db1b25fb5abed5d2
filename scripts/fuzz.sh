#!/usr/bin/env bash
# Fuzzes the request validators, the storage reader or the reader of a file format. Needs clang-19
# and libclang-rt-19-dev.
# Usage: scripts/fuzz.sh request|storage|csv|npy|fvecs|ply|las [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/.."
target=$1
corpus=build-fuzz/corpus/$target
seeds=0
if [[ $target != request && $target != storage ]]; then
  export VERNIER_FUZZ_FORMAT=$target
  target=reader
fi

cmake --preset fuzz
cmake --build build-fuzz --parallel "$(scripts/jobs.sh)" --target "vernier-$target-fuzzer"
mkdir -p "$corpus"
if [[ $target == storage ]]; then
  for set in tests/server/fixtures/version-1/sets/*; do
    cat "$set/MANIFEST" "$set"/*.seg >"$corpus/${set##*/}"
  done
elif [[ $target == reader ]]; then
  while read -r format bytes; do
    seeds=$((seeds + 1))
    if [[ $format == "$VERNIER_FUZZ_FORMAT" ]]; then printf '%b\0' "$bytes" >"$corpus/seed-$seeds"; fi
  done <tests/fuzz/files.txt
else
  while read -r letter type text; do
    seeds=$((seeds + 1))
    (printf %s "$letter" && protoc -Iproto --encode="vernier.v1.$type" vernier/v1/service.proto \
      <<<"$text") >"$corpus/seed-$seeds"
  done <tests/fuzz/requests.txt
fi
"build-fuzz/bin/vernier-$target-fuzzer" -max_total_time="${2:-600}" -max_len=16384 \
  -artifact_prefix=build-fuzz/ "$corpus"
