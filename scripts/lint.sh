#!/usr/bin/env bash
# Checks format and style. Usage: scripts/lint.sh [BUILD_DIR], after a build.
# Needs clang-format-19, clang-tidy-19, shellcheck, buf, ruff and mypy.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:-build}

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
on_files 'tests/*.py' -- ruff check --no-cache --line-length 100
on_files 'tests/*.py' -- ruff format --no-cache --line-length 100 --check
on_files 'tests/benchmarks/*.py' -- mypy --ignore-missing-imports --cache-dir "$build/mypy"

sources=('*.cc')
# This file needs LASzip's header, which is optional.
grep --quiet client/io/laz.cc "$build/compile_commands.json" || sources+=(':!client/io/laz.cc')
# Clang finds a deprecated call inside libstdc++ 12's stable_sort. The build reports our own.
on_files "${sources[@]}" -- --max-args 1 --max-procs "$(scripts/jobs.sh)" \
  clang-tidy-19 -p "$build" --quiet --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-Wno-deprecated-declarations
