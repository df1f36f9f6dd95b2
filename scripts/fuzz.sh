#!/usr/bin/env bash
# Fuzzes the file parsers with libFuzzer, ASan and UBSan. It needs `scripts/setup.sh --tests`, and Clang 22 or later as
# CXX with its sanitizer libraries.
#
#   CXX=clang++-22 scripts/fuzz.sh [SECONDS [PARSER...]]    parsers: npy mrc table tif description (the default is all)
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
folder=build/fuzz
seconds=${1:-600}
parsers=("${@:2}")
((${#parsers[@]})) || parsers=(npy mrc table tif description)

.deps/venv/bin/python tests/fuzz/seeds.py $folder
read -ra libraries <<<"$(pkg-config --cflags --libs hdf5 libtiff-4 libpng pugixml)"
"${CXX:-clang++}" -std=c++23 -O1 -g -w -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -Iruntime -Icodelets -Icodelets/spec/include tests/fuzz/formats.cpp runtime/io/*.cpp \
  codelets/spec/{box,copy,types}.cpp "${libraries[@]}" -o $folder/fuzzer
for parser in "${parsers[@]}"; do
  WEFT_FUZZ=$parser $folder/fuzzer "$folder/$parser" "-max_total_time=$seconds" -timeout=10 -malloc_limit_mb=512 \
    "-artifact_prefix=$folder/$parser-" 2>&1 | tail -n 40
done
