// The fused kernel as the host sees it: one sweep, with each line loaded once and stored once.
#pragma once

#include "spec/on_chip.hpp"

namespace weft::cuda {

struct OnChipArguments {
  Sweep sweep;
  const void* in;
  void* out;
  const void* filter;
  int* not_finite;
  /// The twiddles of each stage after the first, power by power, then from index `length` each thread's twist.
  const void* roots;
  int lines;  ///< in a block
  int pitch;
  unsigned row_length;  ///< the fastest batch axis, rounded up so that blocks start on aligned addresses
  unsigned rows;
  bool is_plain;
  bool converts;
  bool loads_columns;
  bool stores_columns;
};

/// The kernels are compiled in several parts, so that they build in parallel.
inline constexpr int kOnChipParts = 4;

/// The kernel for `kOnChipLengths[entry]`, where `entry % kOnChipParts == Part`. Null if no launch can use it.
/// The `real` one transforms real lines of twice that length.
template <class Real, int Part>
const void* on_chip_kernel(int entry, bool real);

}  // namespace weft::cuda
