#include <bit>

#include "cuda/elementwise.hpp"
#include "cuda/launch.cuh"
#include "cuda/map_strip.cuh"
#include "spec/box.hpp"

namespace weft::cuda {
namespace {

constexpr int kWarp = 32;

/// Each thread has 32 bytes of an operand in flight.
template <class Real, bool IsReal>
constexpr int kLanes = (IsReal ? 32 : 16) / sizeof(Real);

/// A block takes a piece of one row, or a few short rows.
struct RowPieces {
  Index rows;
  unsigned width_bits;  ///< of the threads that share a row
  unsigned pieces;      ///< of each row

  RowPieces(const Loops& loops, int lanes) : rows(row_count(loops)) {
    const auto width =
        std::bit_ceil(static_cast<unsigned>(std::min<Index>(ceil_div(loops.extent[0], lanes), kThreads)));
    width_bits = std::countr_zero(width);
    pieces = ceil_div(loops.extent[0], Index{width} * lanes);
  }
  [[nodiscard]] Index blocks() const { return ceil_div(rows, kThreads >> width_bits) * pieces; }
};

template <class Real, bool IsReal>
__global__ void __launch_bounds__(kThreads, 4) map_kernel(const __grid_constant__ ops::MapCall call, RowPieces grid) {
  const Index number =
      Index{blockIdx.x / grid.pieces} * (kThreads >> grid.width_bits) + (threadIdx.x >> grid.width_bits);
  const Index width = 1 << grid.width_bits;
  const Index first = blockIdx.x % grid.pieces * width * kLanes<Real, IsReal> + (threadIdx.x & (width - 1));
  const Index left = (call.map.loops.extent[0] - first + width - 1) >> grid.width_bits;
  if (number >= grid.rows || left <= 0) return;
  const ops::Row row(call.map.loops, number);
  MapStrip<Real, kLanes<Real, IsReal>, IsReal>(call, row, first, width,
                                               left < kLanes<Real, IsReal> ? left : kLanes<Real, IsReal>)
      .run();
}

/// Every `gap`-th sample of a run, from its `first` on.
template <Statistic What>
__device__ __forceinline__ ops::Tally<What> tally(const ops::ReduceCall& call, const ops::InputRun& run, int first,
                                                  int gap) {
  ops::Tally<What> sums;
  ops::with_elements(call.reduce.line.at.type, call.in, [&](const auto* in) {
    const Index stride = call.reduce.stride;
    in += run.line + run.begin * stride;
    sums = ops::Tally<What>::starting_at(ops::widened(*in), call.index_of(run.begin));
    in += first * stride;
    const auto count = static_cast<int>(run.end - run.begin);
    if constexpr (ops::Tally<What>::kExtremum && !ops::Tally<What>::kMoments &&
                  std::is_same_v<decltype(in), const float*>) {
      // Converting each sample to a double would take longer than loading it.
      constexpr auto kSign = static_cast<float>(ops::Tally<What>::kSign);
      auto best = static_cast<float>(sums.best);
      int winner = 0;
#pragma unroll 16
      for (int i = first; i < count; i += gap, in += gap * stride) {
        const bool wins = ops::beats(kSign * *in, best);
        best = wins ? kSign * *in : best;
        winner = wins ? i : winner;
      }
      sums = ops::Tally<What>::starting_at(kSign * best, call.index_of(run.begin + winner));
    } else {
      double at = call.index_of(run.begin + first);
      const auto step = static_cast<double>(gap * call.reduce.what.index_step);
#pragma unroll 8
      for (int i = first; i < count; i += gap, in += gap * stride, at += step)
        sums.add(ops::widened(*in), run.begin + i, at, call);
    }
  });
  return sums;
}

/// `team` threads share each run: one, or all or part of a warp.
template <Statistic What>
__global__ void __launch_bounds__(kThreads, 4)
    reduce_kernel(const __grid_constant__ ops::ReduceCall call, Index turns, unsigned team) {
  const std::uint64_t number = (std::uint64_t{blockIdx.x} * kThreads + threadIdx.x) / team;
  if (number >= turns) return;
  const auto width = static_cast<std::uint64_t>(call.reduce.loops.extent[0]);
  const ops::Row row(call.reduce.loops, number / width);
  const auto turn = static_cast<Index>(number % width);
  const ops::InputRun run(call, row, turn);
  ops::Tally<What> sums = tally<What>(call, run, threadIdx.x % team, team);
  for (unsigned distance = team / 2; distance > 0; distance /= 2) {
    const auto from_other = [=](double value) { return __shfl_down_sync(~0U, value, distance); };
    sums.merge(
        {sums.centre, from_other(sums.sum), from_other(sums.second), from_other(sums.best), from_other(sums.index)},
        call);
  }
  if (threadIdx.x % team == 0) sums.store(call, row, turn, run);
}

__global__ void slide_kernel(const __grid_constant__ ops::ReduceCall call, Index turns) {
  const Index number = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (number >= turns) return;
  const Index width = call.reduce.loops.extent[0];
  ops::slide(call, ops::Row(call.reduce.loops, number / width), number % width);
}

template <class Real, bool IsReal>
void enqueue_map(const ops::MapCall& call, void* stream) {
  const RowPieces grid(call.map.loops, kLanes<Real, IsReal>);
  launch(map_kernel<Real, IsReal>, grid.blocks(), stream, call, grid);
}

}  // namespace

void enqueue(const ops::MapCall& call, void* stream) {
  if (call.map.precision == Precision::float32)
    return (call.map.is_real ? enqueue_map<float, true> : enqueue_map<float, false>)(call, stream);
  (call.map.is_real ? enqueue_map<double, true> : enqueue_map<double, false>)(call, stream);
}

void enqueue(const ops::ReduceCall& call, void* stream) {
  const Index turns = row_count(call.reduce.loops) * call.reduce.loops.extent[0];
  if (call.reduce.what.slides) return launch(slide_kernel, ceil_div(turns, kThreads), stream, call, turns);
  // Smaller teams spend less on merging, if there are runs enough to fill the GPU with them.
  constexpr Index kManyRuns = 1 << 15;
  const unsigned team = !call.reduce.runs_are_rows() ? 1 : turns < kManyRuns ? kWarp : kWarp / 4;
  ops::with_statistic(call.reduce.what.statistic, [&](auto what) {
    launch(reduce_kernel<decltype(what)::value>, ceil_div(turns * team, kThreads), stream, call, turns, team);
  });
}

}  // namespace weft::cuda
