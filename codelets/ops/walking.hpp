// Following the walks of a map or a reduction.
#pragma once

#include "ops/unroll.hpp"
#include "spec/walk.hpp"
#include "weft/complex.hpp"

namespace weft::ops {

/// One turn of all the loops but the fastest.
class Row {
 public:
  WEFT_HD Row(const Loops& loops, std::uint64_t number) : rank_(loops.rank) {
    WEFT_UNROLL
    for (int loop = 1; loop < Dims::kCapacity; ++loop) {
      if (loop >= rank_) break;
      const auto extent = static_cast<std::uint64_t>(loops.extent[loop]);
      const std::uint64_t rest = loop + 1 < rank_ ? number / extent : 0;
      index_[loop] = static_cast<Index>(number - rest * extent);
      number = rest;
    }
  }

  /// Where the walk is at turn `first` of the fastest loop.
  [[nodiscard]] WEFT_HD Index offset(const Walk& walk, Index first) const {
    Index sum = walk.origin + first * walk.step[0];
    WEFT_UNROLL
    for (int loop = 1; loop < Dims::kCapacity; ++loop) {
      if (loop >= rank_) break;
      sum += index_[loop] * walk.step[loop];
    }
    return sum;
  }

 private:
  int rank_;
  Index index_[Dims::kCapacity];  // NOLINT(modernize-avoid-c-arrays): indexed in GPU code
};

}  // namespace weft::ops
