// One axis of a convolution, and how frames of a given length cover it.
#pragma once

#include "weft/dims.hpp"
#include "weft/types.hpp"

namespace weft::plan {

/// out[o] = sum over k < taps of kernel[k] * in[o + offset - k], for o < outputs, with `in` extended by the rule.
struct Window {
  Index inputs = 1;
  Index taps = 1;
  Index offset = 0;
  Index outputs = 1;
  Boundary boundary = Boundary::zero;
};

/// The frames that give a range of outputs.
struct Frames {
  Index tiles = 1;
  Index hop = 0;    ///< outputs from one tile to the next
  Index read = 0;   ///< the input position at which the first tile starts
  Index end = 0;    ///< the end of the positions that matter
  Index skip = 0;   ///< results to discard at the start of each tile
  Index first = 0;  ///< the inputs that are needed: [first, first + held), which under `wrap` may leave the axis
  Index held = 0;
};

/// The outputs that each overlap-save tile of `samples` yields.
Index hop_of(const Window& window, Index samples);

/// The shortest frame that gives all the outputs at once, without relying on the transform being cyclic.
Index least_whole_frame(const Window& window);

/// Whether a cyclic transform of `samples` is the `wrap` rule itself, so that no padding is needed.
bool wraps_exactly(const Window& window, Index samples);

/// Frames for outputs [begin, begin + count). `cyclic` is false for folded frames.
Frames frames_for(const Window& window, Index samples, bool cyclic, Index begin, Index count);

}  // namespace weft::plan
