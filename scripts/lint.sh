#!/usr/bin/env bash
# Checks format and style. Usage: scripts/lint.sh [BUILD_DIR [BUILD_DIR_WITH_LASZIP]], after a build.
# Needs the tools that .ci/run installs.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:-build}
scratch=$(realpath "$build")/lint

# Runs a command on the tracked files that match the patterns before `--`, if there are any.
on_files() {
  local patterns=()
  while [[ $1 != -- ]]; do patterns+=("$1") && shift; done
  shift
  git ls-files -z "${patterns[@]}" | xargs --null --no-run-if-empty "$@"
}

on_files '*.h' '*.cc' '*.cu' '*.cuh' -- clang-format-19 --dry-run --Werror
on_files '*.sh' .ci/run -- shellcheck
(cd proto && buf lint)

on_files '*.py' -- ruff check --no-cache --line-length 100
on_files '*.py' -- ruff format --no-cache --line-length 100 --check
scripts/stubs.sh python "$scratch/python"
# A folder at a time, since several have a conftest.py.
for folder in $(git ls-files '*.py' | xargs dirname | sort --unique); do
  MYPYPATH=tests:$scratch/python on_files ":(glob)$folder/*.py" -- \
    mypy --disallow-untyped-defs --ignore-missing-imports --follow-imports silent \
    --cache-dir "$scratch/mypy"
done

if on_files '*.go' -- gofmt -d | grep ''; then exit 1; fi
scripts/stubs.sh go "$scratch/go"
GO111MODULE=off GOPATH=$scratch/go:/usr/share/gocode on_files '*.go' -- --max-args 1 go vet

# Usage: tidy BUILD_DIR PATTERN...
tidy() {
  # Clang cannot read g++'s precompiled headers, and each file must compile without them.
  sed -E 's/ -include [^ ]*cmake_pch\.hxx//' "$1/compile_commands.json" \
    >"$scratch/compile_commands.json"
  # Clang finds a deprecated call inside libstdc++ 12's stable_sort. The build reports our own.
  on_files "${@:2}" -- --max-args 1 --max-procs "$(scripts/jobs.sh)" \
    clang-tidy-19 -p "$scratch" --quiet --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-Wno-deprecated-declarations
}
# The consumer is another project, and LASzip's header is optional.
tidy "$build" '*.cc' ':!tests/packages/consumer' ':!client/io/laz.cc'
if grep --quiet client/io/laz.cc "${2:-$build}/compile_commands.json"; then
  tidy "${2:-$build}" client/io/laz.cc
fi
