#!/usr/bin/env bash
# Runs the GPU tests and the benchmarks of docs/performance.md on a machine with a GPU. It needs only the programs of a
# dev build, so they can be built elsewhere.
#
#   scripts/gpu.sh [PART...]    parts: tests split volume bench (the default), and examples pipelines alone stress
#                               python ranks sanitize sweep peers huge
#
# WEFT_BUILD names the folder that holds bin/, lib/ and python/ (default: build). WEFT_RESULTS names the one for logs.
# WEFT_SPLITS lists the split devices as COUNT:PEERS, such as "2:1 8:0".
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
build=$(realpath "${WEFT_BUILD:-build}")
results=${WEFT_RESULTS:-$build/results}
export PATH=$build/bin:$PATH LD_LIBRARY_PATH=$build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PYTHONPATH=$build/python${PYTHONPATH:+:$PYTHONPATH}
mkdir -p "$results"
status=0

c1=268435456:1025
c2=16384x16384:63x63
c3=4096x4096:4096x4096
c4=512x1024x1024:65x33x33
c5=256x256x256:256x256x256

# check NAME COMMAND...: starts a test in the background. `finish` waits for all and logs them.
pending=()
check() {
  local name=$1
  shift
  timeout "${WEFT_TIMEOUT:-300}" env "$@" >"$results/.$name" 2>&1 &
  pending+=("$!:$name")
}

finish() {
  local entry verdict
  for entry in "${pending[@]}"; do
    verdict=passed
    wait "${entry%%:*}" || verdict=FAILED status=1
    echo "${entry#*:}: $verdict; $(grep -E '^(test cases|All tests|=+ (ERROR|RACECHECK) SUMMARY)' "$results/.${entry#*:}" | xargs)"
    { echo "== ${entry#*:}" && cat "$results/.${entry#*:}"; } >>"$results/tests.log"
    rm "$results/.${entry#*:}"
  done
  pending=()
}

logged() {
  echo "\$ $*"
  timeout "${WEFT_TIMEOUT:-300}" "$@" || status=1
} > >(tee -a "$results/bench.log")

part_tests() {
  check gpu WEFT_TEST_DEVICES=gpu job_tests '~[lengths]~[fused]~[huge]~[alone]'
  check gpu-process WEFT_TEST_DEVICES=gpu process_tests '~[alone]'
  check gpu-faults WEFT_TEST_DEVICES=gpu fault_tests
  local shard
  for shard in {0..7}; do
    check "gpu-lengths-$shard" WEFT_TEST_DEVICES=gpu job_tests '[lengths]' --shard-count 8 --shard-index "$shard"
  done
  check gpu-fused WEFT_TEST_DEVICES=gpu job_tests '[fused],[huge]'
  check gpu-and-cpu WEFT_TEST_DEVICES=gpu+cpu job_tests '[devices],[long]'
  finish
}

part_split() {
  local split
  for split in ${WEFT_SPLITS:-2:1 3:0 4:1 8:0 2:0 3:1 4:0 8:1}; do
    check "split-${split%:*}-peers-${split#*:}" "WEFT_TEST_DEVICES=${split%:*}-gpus" "WEFT_SPLIT_GPU=${split%:*}" \
      "WEFT_SPLIT_PEERS=${split#*:}" "LD_PRELOAD=$build/lib/libsplit_gpu.so" job_tests '[devices],[long]'
    ((${#pending[@]} < 4)) || finish
  done
  finish
}

# These need the GPU's memory to themselves.
part_alone() {
  local program
  for program in job_tests process_tests; do
    check "$program-alone" WEFT_TEST_DEVICES=gpu "$program" '[alone]'
    finish
  done
}

part_stress() {
  check stress WEFT_TEST_DEVICES=gpu WEFT_TEST_EFFORT=10 job_tests '[stress]'
  # Processes take turns on a GPU, which makes many small jobs slow.
  finish
  check stress-split WEFT_TEST_DEVICES=3-gpus WEFT_SPLIT_GPU=3 "LD_PRELOAD=$build/lib/libsplit_gpu.so" \
    WEFT_TEST_EFFORT=7 WEFT_TEST_SEED=3000 job_tests '[stress]'
  finish
}

part_sanitize() {
  local sanitizer=(compute-sanitizer --error-exitcode 1 --report-api-errors no)
  check memcheck WEFT_TEST_DEVICES=gpu WEFT_TEST_EFFORT=0.5 "${sanitizer[@]}" --tool memcheck job_tests 'random*,[fused],[gathered]'
  check racecheck WEFT_TEST_DEVICES=gpu "${sanitizer[@]}" --tool racecheck job_tests '[fused]'
  finish
}

part_bench() {
  logged weft bench convolve "$c1" "$c2" "$c3" "$c4" "$c5" --memory gpu --peers cufft
  logged weft bench convolve "$c1" "$c2" "$c4" --memory pinned,pageable --peers cufft
  logged weft bench fft 134217728 16384x16384 512x512x512 600x600x600 1024x1024x1024 --in-place --memory gpu --peers cufft
  logged weft bench fft 64 100x100 1000003 384x384x384 509x509x509 6144x6144 30x5000x77 --in-place --memory gpu --peers cufft
  logged weft bench fft 512x512x512 16384x16384 --in-place --memory pageable --peers cufft
  logged weft bench fft 1024x1024x1024 --in-place --memory pinned --gpu-memory 1G --peers none
  logged weft bench fft 268435456 100000007 --memory pinned --gpu-memory 256M --peers none
  logged weft bench rfft 268435456 --precision double --memory pinned --gpu-memory 256M --peers none
  logged weft bench convolve "$c1" "$c2" "$c3" "$c4" "$c5" --memory gpu --peers none --no-fused-kernels
}

part_examples() {
  local example
  for example in examples/*.c*; do
    example=$(basename "${example%.*}")
    check "$example" -C "$(mktemp -d)" "$example"
  done
  finish
}

part_pipelines() {
  logged weft bench derive 64x128x512 512x512x512 --precision double --peers cufft
  logged weft bench stream 4x1024x1024
  logged python3 scripts/peers.py pipelines
}

part_ranks() {
  local ranks launch=(mpirun --bind-to none -n)
  for ranks in 2 4; do
    check "$ranks-ranks" WEFT_TEST_DEVICES=gpu "${launch[@]}" "$ranks" rank_tests --order decl --abort --colour-mode none
  done
  finish
  logged "${launch[@]}" 4 weft bench fft 512x512x512 --precision double --memory gpu,pinned,pageable
}

# StarPU measures the bus at its first start, which must not share it with a test.
weft info --gpus 0 || exit
(($#)) || set -- tests split volume bench
for part in "$@"; do
  case $part in
    tests) part_tests ;;
    split) part_split ;;
    examples) part_examples ;;
    ranks) part_ranks ;;
    pipelines) part_pipelines ;;
    python) logged python3 -m pytest -q -p no:cacheprovider tests/python && logged python3 scripts/time_python.py gpu ;;
    alone) part_alone ;;
    stress) part_stress ;;
    sanitize) part_sanitize ;;
    volume) logged python3 scripts/check_volume.py ;;
    bench) part_bench ;;
    sweep) logged weft bench --random 40 --seed "${WEFT_SEED:-1}" --memory gpu --peers cufft ;;
    peers) logged python3 scripts/peers.py gpu ;;
    huge) logged python3 scripts/peers.py huge ;;
    *) echo "there is no part named $part" >&2 && exit 2 ;;
  esac
done
wait
exit $status
