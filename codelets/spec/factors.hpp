#pragma once

#include <algorithm>
#include <bit>

#include "spec/box.hpp"

namespace weft {

/// Whether no prime above `largest` divides `length`.
constexpr bool has_factors_up_to(Index length, Index largest) {
  for (Index factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// Whether FFTW and cuFFT transform `length` at full speed.
constexpr bool is_smooth(Index length) { return has_factors_up_to(length, 7); }

/// The first length from `least` on with no prime factor above `largest`, which is 5 or 7.
inline Index next_smooth(Index least, Index largest = 7) {
  Index best = 2 * least;
  for (Index sevens = 1; sevens < (largest < 7 ? 2 : 7 * least); sevens *= 7) {
    for (Index fives = sevens; fives < 5 * least; fives *= 5) {
      for (Index odd = fives; odd < 3 * least; odd *= 3) {
        best =
            std::min(best, odd * static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(least, odd)))));
      }
    }
  }
  return best;
}

}  // namespace weft
