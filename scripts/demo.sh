#!/usr/bin/env bash
# Sets up, builds, runs a 3D convolution, checks it, and says which devices did the work.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/setup.sh
# Compiling for one GPU generation is several times quicker than for all. A build that exists keeps its settings.
[[ -f build/build.ninja ]] || cmake --preset release -DWEFT_GPU_GENERATIONS=one --log-level=WARNING >/dev/null
cmake --build build --parallel "$(nproc)" --target weft_cli blur_volume
echo
build/bin/weft info
echo
build/bin/blur_volume
