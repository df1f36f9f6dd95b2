#include "spec/on_chip.hpp"

#include <bit>
#include <limits>

#include "spec/box.hpp"

namespace weft {

std::optional<OnChipLaunch> on_chip_launch(const Sweep& sweep, Index shared_limit) {
  const auto* found = std::find_if(kOnChipLengths.begin(), kOnChipLengths.end(),
                                   [&](const OnChipLength& entry) { return entry.length == sweep.length; });
  const bool complex = sweep.transform == Transform::forward || sweep.transform == Transform::inverse ||
                       sweep.transform == Transform::convolve;
  const bool conjugates = sweep.conjugate_stores_from != kNever ||
                          (sweep.conjugate_loads_from != kNever && sweep.conjugate_loads_from != 0);
  if (found == kOnChipLengths.end() || !complex || conjugates || sweep.twiddle.exponent != Twiddle::Exponent::none ||
      sweep.out.type != frame_type_out(sweep) || line_count(sweep) > std::numeric_limits<int>::max() / 2) {
    return std::nullopt;
  }
  const int threads = found->length / found->points;
  const int limit = on_chip_thread_limit(found->points, sweep.precision);
  const auto point_bytes = static_cast<int>(size_of(complex_type(sweep.precision)));
  const int banks = 128 / point_bytes;
  const bool columns = loads_columns(sweep) || stores_columns(sweep);

  int lines = static_cast<int>(std::bit_ceil(static_cast<unsigned>(ceil_div(128, threads))));
  if (columns) {
    // Whole cache lines if two blocks then share a multiprocessor, so that one loads while the other computes.
    // Whole 32-byte sectors matter more than that.
    lines = std::max(lines, banks);
    while (lines > banks / 4 && 2 * lines * threads > limit) lines /= 2;
  }
  for (; lines >= 1; lines /= 2) {
    // The offset keeps the lines that one warp touches on different banks.
    const int stagger = columns ? std::max(banks / lines, 1) : threads % banks;
    const int pitch = static_cast<int>(round_up(found->length + threads, banks)) + stagger;
    const int shared_bytes = lines * (pitch * point_bytes + kOnChipLineBytes);
    if (lines * threads <= limit && shared_bytes <= shared_limit) {
      return OnChipLaunch{static_cast<int>(found - kOnChipLengths.begin()), threads, lines, pitch, shared_bytes};
    }
  }
  return std::nullopt;
}

}  // namespace weft
