#!/usr/bin/env bash
# Installs what Weft needs on Debian or Ubuntu, other than GCC 16 and CMake 4.4. Each step is skipped once done.
#
#   scripts/setup.sh          system packages, and StarPU built into .deps/
#   scripts/setup.sh --starpu StarPU alone, with no system package installed
#   scripts/setup.sh --tests  also Catch2, the linters and the Python packages that the tests use
#
# WEFT_STARPU_ROOT names an existing StarPU 1.4 installation to use instead of building one. Open MPI is installed
# unless an mpicc is on PATH already, or WEFT_MPI is OFF.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/.deps
downloads=$deps/downloads

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The Debian mirror that apt is set up to use. Empty on other distributions.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands these fields
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# unpack FOLDER URL SHA256 [URL SHA256...]: unpacks the first archive that downloads and matches its checksum.
unpack() {
  local folder=$1 archive
  archive=$downloads/$(basename "$1").tar.gz
  shift
  while (($#)); do
    if [[ $1 == *://* ]] && curl -fsSL --retry 2 -o "$archive" "$1" && sha256sum --status -c <<<"$2  $archive"; then
      rm -rf "$folder"
      mkdir -p "$folder"
      tar -xf "$archive" -C "$folder" --strip-components=1
      return
    fi
    shift 2
  done
  echo "error: no source for $(basename "$folder") could be downloaded with the right checksum" >&2
  return 1
}

# logged NAME COMMAND...: runs a long step quietly and shows the end of its log if it fails.
logged() {
  local log=$deps/$1.log
  shift
  "$@" >>"$log" 2>&1 || {
    tail -n 40 "$log" >&2
    echo "error: '$*' failed; the whole log is $log" >&2
    return 1
  }
}

build_starpu() {
  local prefix=$deps/starpu source=$downloads/starpu nvcc mpicc
  # The limits default to the build machine's counts, which would tie the library to it.
  local options=(--enable-maxcpus=256 --enable-maxnumanodes=16 --enable-blas-lib=none "CXX=g++ -Wl,--as-needed"
    --disable-{opencl,hip,fortran,socl,starpupy,starpufft,parallel-worker,build-{doc,examples,tests},gdb,static})
  if nvcc=$(command -v nvcc); then
    # Weft uses none of cuSPARSE, cuSOLVER and cuBLASLt, and loading them slows every start.
    options+=(--enable-cuda "--with-cuda-dir=$(dirname "$(dirname "$(readlink -f "$nvcc")")")" --enable-maxcudadev=8
      ac_cv_lib_{cusparse_cusparseCreate,cusolver_cusolverDnCreate,cublasLt_cublasLtCreate}"=no")
  else
    options+=(--disable-cuda)
  fi
  if [[ ${WEFT_MPI:-} != OFF ]] && mpicc=$(command -v mpicc); then
    options+=(--enable-mpi "--with-mpicc=$mpicc")
  else
    options+=(--disable-mpi)
  fi
  local recipe
  recipe="$prefix ${options[*]} $(sha256sum <"$root/scripts/starpu.patch")"
  [[ $(cat "$prefix/recipe" 2>/dev/null) != "$recipe" ]] || return 0

  echo "Building StarPU 1.4.10 (a few minutes, once)"
  unpack "$source" \
    "$(debian_mirror)pool/main/s/starpu/starpu_1.4.10+dfsg.orig.tar.gz" \
    6b3bb9ec0d79f937882148b2da09ae6cb0ad4d1e83a104be45723dd70eba99c3 \
    https://files.inria.fr/starpu/starpu-1.4.10/starpu-1.4.10.tar.gz \
    8f35f59c337ba109e5ef5fb4f6331b4845d524921e184fcc89f2ecac60faaf03
  rm -rf "$prefix"
  logged starpu patch -d "$source" -p1 -i "$root/scripts/starpu.patch"
  logged starpu env -C "$source" ./configure "--prefix=$prefix" "${options[@]}" CFLAGS=-O2
  logged starpu make -C "$source/src" "-j$(nproc)" install
  if [[ ${options[*]} == *--enable-mpi* ]]; then
    logged starpu make -C "$source/mpi/src" "-j$(nproc)" install
    logged starpu make -C "$source/mpi" install-data-am
  fi
  logged starpu make -C "$source" install-data-am
  cp "$source/COPYING.LGPL" "$prefix"
  echo "$recipe" >"$prefix/recipe"
}

# Debian 12 packages only Catch2 2.
build_catch2() {
  local prefix=$deps/catch2 source=$downloads/catch2
  if dpkg --compare-versions "$(apt-cache show --no-all-versions catch2 | sed -n 's/^Version: //p')" ge 3; then
    install_packages catch2
    return
  fi
  echo "Building Catch2 3.7.1 (once)"
  local checksum=c991b247a1a0d7bb9c39aa35faf0fe9e19764213f28ffba3109388e62ee0269c
  unpack "$source" \
    "$(debian_mirror)pool/main/c/catch2/catch2_3.7.1.orig.tar.gz" $checksum \
    https://github.com/catchorg/Catch2/archive/refs/tags/v3.7.1.tar.gz $checksum
  logged catch2 cmake -S "$source" -B "$source/build" -G Ninja "-DCMAKE_INSTALL_PREFIX=$prefix" \
    -DCMAKE_CXX_STANDARD=23 -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=30 -DCATCH_INSTALL_DOCS=OFF
  logged catch2 cmake --build "$source/build" --target install
}

install_python_tools() {
  local venv=$deps/venv
  ! cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt" || return 0
  echo "Installing the Python test packages"
  logged python python3 -m venv --clear "$venv"
  logged python "$venv/bin/pip" install -r "$root/tests/requirements.txt"
  cp "$root/tests/requirements.txt" "$venv/"
}

mkdir -p "$downloads"
if [[ ${1:-} == --starpu ]]; then
  build_starpu
  exit
fi
install_packages build-essential ca-certificates curl libcli11-dev libfftw3-dev libhdf5-dev libhwloc-dev \
  libpng-dev libpugixml-dev libtiff-dev ninja-build nlohmann-json3-dev patch pkg-config
if [[ ${WEFT_MPI:-} != OFF ]] && ! command -v mpicc >/dev/null; then
  install_packages libfftw3-mpi-dev libopenmpi-dev openmpi-bin
fi
[[ -n ${WEFT_STARPU_ROOT:-} ]] || build_starpu
if [[ ${1:-} == --tests ]]; then
  install_packages gfortran git python3-dev python3-venv shellcheck
  [[ -d $deps/catch2/include ]] || build_catch2
  install_python_tools
fi
