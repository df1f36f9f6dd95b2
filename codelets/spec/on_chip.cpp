#include "spec/on_chip.hpp"

#include <bit>
#include <limits>

#include "spec/box.hpp"

namespace weft {
namespace {

bool suits_complex_kernel(const Sweep& sweep) {
  return is_fusable(sweep) && sweep.twiddle.exponent != Twiddle::Exponent::square &&
         sweep.twiddle.modulus <= Index{1} << 31;
}

/// Whether the real side of a plain transform can be read as aligned pairs.
bool pairs_up(const Sweep& sweep) {
  const bool forward = sweep.transform == Transform::real_forward;
  bool aligned = (forward ? sweep.in : sweep.out).offset % width_of(complex_type(sweep.precision)) == 0;
  for (int axis = 0; axis < sweep.batch_rank; ++axis) {
    aligned = aligned && (forward ? sweep.batch[axis].step.in : sweep.batch[axis].step.out) % 2 == 0;
  }
  return aligned && is_plain(sweep) && sweep.load.stride == 1 && sweep.store.stride == 1;
}

}  // namespace

bool suits_plain_kernel(const Sweep& sweep) {
  return is_plain(sweep) && !is_real(sweep.transform) && sweep.batch_rank <= 2 &&
         loads_columns(sweep) == stores_columns(sweep) && sweep.origin.in == 0 && sweep.origin.out == 0 &&
         sweep.load.spacing == 1 && sweep.store.spacing == 1;
}

std::optional<OnChipLaunch> on_chip_launch(const Sweep& sweep, Index shared_limit) {
  const bool real = is_real(sweep.transform);
  const auto* found = std::find_if(kOnChipLengths.begin(), kOnChipLengths.end(), [&](const OnChipLength& entry) {
    return entry.length * (real ? 2 : 1) == sweep.length;
  });
  if (found == kOnChipLengths.end() || !(real ? pairs_up(sweep) : suits_complex_kernel(sweep)) ||
      line_count(sweep) > std::numeric_limits<int>::max() / 2) {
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
