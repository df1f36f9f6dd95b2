#include "spec/on_chip_pair.hpp"

#include "spec/box.hpp"

namespace weft {
namespace {

/// About three slabs are in the second-level cache at a time.
constexpr Index kLargestSlab = Index{8} << 20;
/// Smaller slabs would leave blocks partly idle, and on smaller arrays the cache does the same unaided.
constexpr Index kSmallestSlab = Index{256} << 10;
constexpr Index kSmallestArray = Index{48} << 20;
constexpr Index kMostSlabs = 60000;

BatchAxis& slowest(Sweep& sweep) { return sweep.batch[sweep.batch_rank - 1]; }

bool stores_within(const Sweep& sweep, Index elements) {
  bool rises = sweep.store.stride > 0;
  for (int axis = 0; axis < sweep.batch_rank; ++axis) rises = rises && sweep.batch[axis].step.out > 0;
  return rises && reach_of(sweep, sweep.length, sweep.store.stride, &LineOrigin::out) <= elements;
}

}  // namespace

std::optional<OnChipPair> pair_up(const OnChipPart& first, const OnChipPart& second) {
  if (first.launch.entry != second.launch.entry || !suits_plain_kernel(first.sweep) ||
      !suits_plain_kernel(second.sweep) || second.sweep.in != first.sweep.out || second.sweep.out != first.sweep.out ||
      loads_columns(first.sweep) == loads_columns(second.sweep)) {
    return std::nullopt;
  }
  OnChipPair pair{{first.sweep, second.sweep}, (loads_columns(first.sweep) ? first : second).launch};
  const Index bytes = bytes_of({line_count(first.sweep), first.sweep.length}, first.sweep.out.type);
  pair.slabs.count = std::min(slowest(pair.sweeps[0]).extent, slowest(pair.sweeps[1]).extent);
  while (pair.slabs.count % 2 == 0 && bytes / pair.slabs.count < kSmallestSlab) pair.slabs.count /= 2;
  if (bytes < kSmallestArray || bytes / pair.slabs.count > kLargestSlab ||
      bytes / pair.slabs.count < kSmallestSlab / 4 || pair.slabs.count > kMostSlabs) {
    return std::nullopt;
  }
  for (Sweep& sweep : pair.sweeps) {
    if (slowest(sweep).extent % pair.slabs.count != 0) return std::nullopt;
    slowest(sweep).extent /= pair.slabs.count;
  }
  pair.slabs.lag = ceil_div(kLargestSlab, bytes / pair.slabs.count);
  const auto& [lines, step] = slowest(pair.sweeps[0]);
  const auto& [later_lines, later_step] = slowest(pair.sweeps[1]);
  pair.slabs.in_step = lines * step.in;
  pair.slabs.out_step = lines * step.out;
  const bool same_slabs = later_lines * later_step.in == pair.slabs.out_step && later_step.out == later_step.in &&
                          stores_within(pair.sweeps[0], pair.slabs.out_step) &&
                          stores_within(pair.sweeps[1], pair.slabs.out_step);
  return same_slabs ? std::optional(pair) : std::nullopt;
}

}  // namespace weft
