#!/usr/bin/env bash
# Usage: bundle.sh PREFIX ROOT PROGRAM...
#
# Copies the libraries that the programs load from the conda environment PREFIX to the same paths
# under ROOT. With them go their packages' licences, and the records that image scanners read.
set -euo pipefail
prefix=$1 root=$2
shift 2

mkdir -p "$root$prefix"/{lib,conda-meta,licenses}
ldd "$@" | awk -v lib="$prefix/lib/" 'index($3, lib) == 1 { print $1 }' | sort -u |
  while read -r library; do
    cp --dereference "$prefix/lib/$library" "$root$prefix/lib/"
    grep --files-with-matches --fixed-strings "\"lib/$library\"" "$prefix"/conda-meta/*.json
  done | sort -u |
  while read -r record; do
    cp "$record" "$root$prefix/conda-meta/"
    licenses=$(jq --raw-output .extracted_package_dir "$record")/info/licenses
    if [[ -d $licenses ]]; then
      cp -r "$licenses" "$root$prefix/licenses/$(jq --raw-output .name "$record")"
    fi
  done
strip --strip-unneeded "$root$prefix"/lib/*
