#!/usr/bin/env bash
# Starts a server, loads points, queries them and stops. Usage: scripts/demo.sh [BIN_DIR]
set -euo pipefail

bin=${1:-build/bin}
PATH=$(realpath "$bin"):$PATH
cd "$(mktemp -d)"

touch server.log
vernier-server --listen 127.0.0.1:0 --data-dir data 2>server.log &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"; rm -r "$PWD"' EXIT

until VERNIER_SERVER=$(sed -n 's/.*Listening on //p' server.log) && [[ $VERNIER_SERVER ]]; do
  kill -0 "$server" 2>/dev/null || { cat server.log >&2 && exit 1; }
  sleep 0.1
done
export VERNIER_SERVER
printf '\n$ vernier-server &\n'
cat server.log

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

awk 'BEGIN {
  print "x,y,z"
  for (i = 0; i < 1000000; i++) printf "%.4f,%.4f,%.4f\n", 100 * rand(), 100 * rand(), 100 * rand()
}' >cloud.csv
printf 'x,y,z\n50,50,50\n0,0,0\n' >probes.csv
printf 'city,latitude,longitude\nParis,48.857,2.352\nCairo,30.044,31.236\nLima,-12.046,-77.043\n' \
  >cities.csv

show vernier load cloud cloud.csv
show vernier knn cloud probes.csv -k 3
show vernier radius cloud probes.csv -r 5 --count
show vernier matrix cities.csv --metric haversine

cat <<EOF

The demo's server stops here. To try your own points (.csv, .xyz, .npy, .fvecs), type:

  $bin/vernier-server &
  $bin/vernier load mine points.csv
  $bin/vernier knn mine -k 5 --exclude-self
  $bin/vernier --help
EOF
