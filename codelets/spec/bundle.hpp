// How a CPU gathers a sweep's lines for FFTW. The back end follows it, and the cost model counts its memory.
#pragma once

#include <compare>

#include "spec/sweep.hpp"

namespace weft {

/// Lines held in a work buffer: sample i of line l lies `i * sample + l * line` elements from its start.
struct FrameStrides {
  Index sample;
  Index line;
  auto operator<=>(const FrameStrides& other) const = default;
};

/// The steps alternate between two work buffers.
struct BundleLayout {
  Index lines;
  FrameStrides reals;
  FrameStrides points;
  Index buffer_bytes;
};

/// `sweep` has merged batch axes.
BundleLayout bundle_layout(const Sweep& sweep);

}  // namespace weft
