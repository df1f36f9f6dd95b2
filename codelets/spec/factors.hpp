#pragma once

#include "weft/dims.hpp"

namespace weft {

/// Whether no prime above `largest` divides `length`.
constexpr bool has_factors_up_to(Index length, Index largest) {
  for (Index factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

}  // namespace weft
