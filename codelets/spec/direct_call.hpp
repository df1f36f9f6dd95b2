// Recognises sweeps that one strided, batched library transform can do where the arrays lie.
#pragma once

#include <optional>
#include <span>

#include "spec/backend.hpp"

namespace weft {

/// A loop over the input and the output, with strides in elements.
struct IoAxis {
  Index extent = 1;
  Index in = 1;
  Index out = 1;
};

struct DirectCall {
  int sweeps = 1;  ///< how many it replaces
  Sweep
      sweep;  ///< the real one, or else the first; with the scale of all, and only the untransformed axes as its batch
  std::vector<IoAxis> axes;  ///< one to three, slowest first, each stride a multiple of the next
  IoAxis batch;

  // What is left to the caller, besides the scale.
  std::optional<Copy> copy_first;  ///< since a real inverse transform overwrites its input; it takes the scale
  CopyShape loops;                 ///< further batch axes, in bytes
  Copy result;                     ///< the elements to scale, as a copy onto themselves
};

/// The call that replaces the most sweeps from the start of `steps`, within what cuFFT's layouts can express.
/// Empty too where gathering the lines is faster.
std::optional<DirectCall> find_direct_call(std::span<const Step> steps);

}  // namespace weft
