#pragma once

#include "weft/complex.hpp"
#include "weft/dims.hpp"

namespace weft::cpu {

/// Calls `visit(lane, lane * stride)` for each lane below `count`. Each of the `Usual` strides has a loop of its own,
/// so that it is vectorised.
template <int... Usual, class Visit>
WEFT_HD void for_each_strided(int count, Index stride, Visit visit) {
  const auto loop = [&](auto step) {
    for (int lane = 0; lane < count; ++lane) visit(lane, Index{lane} * step);
    return true;
  };
  if (!((stride == Usual && loop(std::integral_constant<Index, Usual>())) || ...)) loop(stride);
}

}  // namespace weft::cpu
