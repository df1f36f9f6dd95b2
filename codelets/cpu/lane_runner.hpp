// The CPU's fused kernel: it transforms as many lines at once as a vector register has lanes, so that no butterfly
// needs a shuffle and columns need no transposition.
#pragma once

#include <memory>
#include <vector>

#include "spec/bundle.hpp"

namespace weft::cpu {

/// What transforms of one length and precision share.
struct LaneTables {
  LaneTables(Index length, Precision precision);

  std::vector<int> radices;
  std::vector<int> places;       ///< where an in-place transform leaves each frequency
  std::vector<int> in_order;     ///< where they lie in a spectrum that was loaded
  std::vector<std::byte> roots;  ///< every power of the root of four times the length, in the precision
};

/// `sweep` has merged batch axes and suits lanes of `Bytes`, 32 or 64, which the processor has.
template <int Bytes>
void run_lanes(const Sweep& sweep, const LaneTables& tables, const Bindings& bindings);

}  // namespace weft::cpu
