// Runs two axes of a transform in one launch, slab by slab, so that the second finds the first's result in the cache.
#pragma once

#include "spec/on_chip_split.hpp"

namespace weft {

struct Slabs {
  Index count = 1;
  Index lag = 0;       ///< by how many the second sweep follows the first, so that it seldom has to wait
  Index in_step = 0;   ///< elements from one slab of the first sweep's input to the next
  Index out_step = 0;  ///< the same for all else
};

struct OnChipPair {
  std::array<Sweep, 2> sweeps;  ///< of the first slab
  OnChipLaunch launch;
  Slabs slabs;
};

/// Empty unless `second` works in place on what `first` leaves, both have one length, and the array is too large for
/// the cache but its slabs are not.
std::optional<OnChipPair> pair_up(const OnChipPart& first, const OnChipPart& second);

}  // namespace weft
