#include "cpu/elementwise.hpp"

#include <algorithm>

#include "cpu/vectorised.hpp"

namespace weft::cpu {
namespace {

template <class Real, bool IsReal>
void run_strips(const ops::MapCall& call) {
  constexpr int kLanes = kStripLanes;
  const Loops& loops = call.map.loops;
  for (Index number = 0, rows = row_count(loops); number < rows; ++number) {
    const ops::Row row(loops, number);
    for (Index first = 0; first < loops.extent[0]; first += kLanes) {
      ops::MapStrip<Real, kLanes, IsReal>(call, row, first, 1,
                                          static_cast<int>(std::min<Index>(loops.extent[0] - first, kLanes)))
          .run();
    }
  }
}

WEFT_VECTORISED void map_single(const ops::MapCall& call) {
  call.map.is_real ? run_strips<float, true>(call) : run_strips<float, false>(call);
}
WEFT_VECTORISED void map_double(const ops::MapCall& call) {
  call.map.is_real ? run_strips<double, true>(call) : run_strips<double, false>(call);
}

/// Neighbouring runs that cover the same positions are read a row at a time.
template <Statistic What, class Number>
void reduce_columns(const ops::ReduceCall& call, const Number* in, const ops::Row& row) {
  constexpr Index kLanes = 128;
  const Reduce& reduce = call.reduce;
  std::array<ops::Tally<What>, kLanes> tallies;
  for (Index first = 0; first < reduce.loops.extent[0]; first += kLanes) {
    const Index count = std::min(reduce.loops.extent[0] - first, kLanes);
    const ops::InputRun run(call, row, first);
    const auto at = [&, across = reduce.line.step[0]](Index position, Index lane) {
      return ops::widened(in[run.line + position * reduce.stride + lane * across]);
    };
    for (Index lane = 0; lane < count; ++lane)
      tallies[lane] = ops::Tally<What>::starting_at(at(run.begin, lane), call.index_of(run.begin));
    for (Index position = run.begin; position < run.end; ++position) {
      for (Index lane = 0; lane < count; ++lane)
        tallies[lane].add(at(position, lane), position, call.index_of(position), call);
    }
    for (Index lane = 0; lane < count; ++lane) tallies[lane].store(call, row, first + lane, run);
  }
}

template <Statistic What>
void reduce_row(const ops::ReduceCall& call, const ops::Row& row) {
  if (!call.runs_are_rows() && call.reduce.position.step[0] == 0) {
    return ops::with_elements(call.reduce.line.at.type, call.in,
                              [&](const auto* in) { reduce_columns<What>(call, in, row); });
  }
  for (Index turn = 0; turn < call.reduce.loops.extent[0]; ++turn) {
    const ops::InputRun run(call, row, turn);
    ops::tally<What>(call, run, 0, 1).store(call, row, turn, run);
  }
}

}  // namespace

void run(const ops::MapCall& call) { (call.map.precision == Precision::float32 ? map_single : map_double)(call); }

void run(const ops::ReduceCall& call) {
  const Reduce& reduce = call.reduce;
  for (Index number = 0, rows = row_count(reduce.loops); number < rows; ++number) {
    const ops::Row row(reduce.loops, number);
    if (reduce.what.slides) {
      for (Index turn = 0; turn < reduce.loops.extent[0]; ++turn) ops::slide(call, row, turn);
    } else {
      ops::with_statistic(reduce.what.statistic, [&](auto what) { reduce_row<decltype(what)::value>(call, row); });
    }
  }
}

}  // namespace weft::cpu
