#!/usr/bin/env bash
# Runs the linters. It needs `scripts/setup.sh --tests` and a finished build with the dev preset.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

sources() {
  local pattern
  for pattern in "$@"; do find .ci bindings cli codelets examples mpi runtime scripts tests -type f -name "$pattern"; done
}

# A file is checked again only once its object has been rebuilt, which any change to it or its headers causes.
tidy() {
  local source=$1 object=$2 stamp=$2.tidy
  [[ $stamp -nt $object && $stamp -nt .clang-tidy ]] && return
  local report
  report=$(.deps/venv/bin/clang-tidy -p build --quiet --extra-arg=-w "--extra-arg=--gcc-install-dir=$gcc" "$source" 2>&1) || {
    echo "$report"
    return 1
  }
  touch "$stamp"
}
export -f tidy
# Left to itself, clang-tidy reads the standard library of the distribution's GCC.
gcc=$(dirname "$("${CXX:-c++}" -print-libgcc-file-name)")
export gcc

sources '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs .deps/venv/bin/clang-format --dry-run --Werror
sources '*.sh' '*.slurm' run | xargs shellcheck
.deps/venv/bin/ruff check --quiet bindings scripts tests
.deps/venv/bin/ruff format --quiet --check bindings scripts tests
.deps/venv/bin/mypy --no-error-summary scripts build/python/weft

# clang-tidy cannot parse CUDA 13, so .cu files hold only kernels and nvcc's warnings guard them.
sed -nE 's|^ *"command": ".* -o ([^ ]+\.c[px]{2}\.o) -c ([^ ]+)",?$|\2 build/\1|p' build/compile_commands.json |
  grep -v /nanobind-static |
  xargs -n 2 -P "$(nproc)" bash -c 'tidy "$@"' tidy
