// Loops over the elements of a box, and how each operand of a step moves with them.
#pragma once

#include <span>

#include "spec/operand.hpp"

namespace weft {

// NOLINTBEGIN(modernize-avoid-c-arrays): indexed in GPU code
/// Fastest first.
struct Loops {
  int rank = 1;
  Index extent[Dims::kCapacity] = {1};
};

/// An offset in elements from an operand's start, or else a position along one axis of the whole array.
struct Walk {
  Operand at;
  Index origin = 0;
  Index step[Dims::kCapacity] = {};  ///< by loop
};
// NOLINTEND(modernize-avoid-c-arrays)

/// The turns of all loops but the fastest.
Index row_count(const Loops& loops);

/// Takes walks whose steps are listed by axis of a box of `extent`, and lists them by the loops that it returns. Those
/// follow the memory order of the first walk, and are merged where all the walks allow it. A short fastest loop gives
/// way to the longest.
Loops arrange_loops(const Dims& extent, std::span<Walk* const> walks);

}  // namespace weft
