#!/usr/bin/env bash
# Sets up, builds, lints and runs the tests. Tests that need a GPU are skipped without one.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/setup.sh --tests
cmake --preset dev --log-level=WARNING >/dev/null
cmake --build --preset dev --parallel "$(nproc)"
scripts/lint.sh
ctest --preset dev --parallel "$(nproc)" "$@"
