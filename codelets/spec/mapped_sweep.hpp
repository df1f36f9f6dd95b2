#pragma once

#include <vector>

#include "spec/map.hpp"
#include "spec/sweep.hpp"

namespace weft {

/// A map that treats every line alike, and is linear over the reals.
struct LineMap {
  std::vector<Term> terms;
  std::vector<PointOp> ops;
  bool operator==(const LineMap& other) const = default;
};

/// A transform between two maps along its own axis, from real lines to real lines, which a CPU's fused kernel runs as
/// one. No result of either map depends on more than two reals.
struct MappedSweep {
  Sweep sweep;  ///< `is_mapped`
  LineMap before;
  LineMap after;
};

}  // namespace weft
