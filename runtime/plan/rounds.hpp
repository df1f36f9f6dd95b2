#pragma once

#include <algorithm>

#include "spec/box.hpp"
#include "spec/operand.hpp"

namespace weft::plan {

/// How often a recipe's loop runs: once for each batch of a bank, or for each iteration as a batch of one. All batches
/// are of one size, so that equal members give equal results, and the last starts early if it must.
struct Rounds {
  Index members = 1;
  Index batch = 1;
  int buffer = 0;          ///< the bank's, whose start moves on to each batch
  Index member_bytes = 0;  ///< from one member to the next

  [[nodiscard]] Index count() const { return ceil_div(members, batch); }
  [[nodiscard]] Round at(Index number) const { return {std::min(number * batch, members - batch), number * batch}; }
};

}  // namespace weft::plan
