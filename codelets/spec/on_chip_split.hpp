// Runs a line that is too long for the chip as shorter ones: n1 * n2 points as n1 and then n2, with a twiddle between.
#pragma once

#include <vector>

#include "spec/epilogue.hpp"
#include "spec/on_chip.hpp"

namespace weft {

struct OnChipPart {
  Sweep sweep;  ///< with merged batch axes; its operands may lie in the work area
  OnChipLaunch launch;
  std::optional<Epilogue> epilogue = {};
};

struct OnChipSequence {
  std::vector<OnChipPart> parts;
  Index work_bytes = 0;
};

/// Appends the launches that do the sweep. Returns false, with `sequence` of no use, if the fused kernel cannot.
bool append_on_chip(const Sweep& sweep, Index shared_limit, OnChipSequence& sequence);

}  // namespace weft
