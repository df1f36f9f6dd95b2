#include "plan/lengths.hpp"

#include <bit>
#include <map>
#include <set>

#include "spec/box.hpp"
#include "spec/factors.hpp"
#include "spec/on_chip.hpp"

namespace weft::plan {
namespace {

/// The lengths that a device transforms fastest, up to the first few from `most` on.
std::set<Index> fast_lengths(const Device& device, Index most) {
  std::set<Index> lengths;
  Index covered = 0;
  if (device.shared_memory > 0) {
    for (const OnChipLength& entry : kOnChipLengths) lengths.insert(covered = entry.length);
  }
  for (const Index odd : {1, 3, 5, 9, 15, 25}) {
    if (odd > 9 && device.vector_bytes == 0) break;
    for (Index length = odd; length < 2 * most; length *= 2) {
      if (length > covered) lengths.insert(length);
    }
  }
  return lengths;
}

}  // namespace

std::vector<Index> candidate_lengths(const Window& window, bool folded, const Device& device) {
  const Index per_point = folded ? 2 : 1;
  const Index least_whole = ceil_div(least_whole_frame(window), per_point);
  std::set<Index> chosen{next_smooth(least_whole)};
  if (!folded && wraps_exactly(window, window.inputs) && is_smooth(window.inputs)) chosen.insert(window.inputs);

  // Of the tiles in each octave, the power of two and the one that covers the axis with the fewest points.
  std::map<int, std::pair<Index, Index>> leanest;
  int wholes = 0;
  for (const Index length : fast_lengths(device, least_whole)) {
    const Index samples = length * per_point;
    if (length >= least_whole) {
      if (++wholes <= 2) chosen.insert(length);
    } else if (8 * samples >= 9 * window.taps && samples >= 16 &&
               length <= std::max<Index>(1 << 14, 32 * window.taps)) {
      const std::pair points(length * frames_for(window, samples, false, 0, window.outputs).tiles, length);
      auto& best = leanest.try_emplace(std::bit_width(static_cast<std::uint64_t>(length - 1)), points).first->second;
      best = std::min(best, points);
      if (std::has_single_bit(static_cast<std::uint64_t>(length))) chosen.insert(length);
    }
  }
  for (const auto& [octave, best] : leanest) chosen.insert(best.second);
  return {chosen.begin(), chosen.end()};
}

}  // namespace weft::plan
