// How a CPU gathers a sweep's lines. The back end follows it, and the cost model counts its memory.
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

/// Whether the fused kernel runs the sweep, in vector registers of `vector_bytes`; FFTW does if not. `sweep` has merged
/// batch axes.
bool suits_lanes(const Sweep& sweep, int vector_bytes);

/// The work area that it then needs.
inline Index lane_work_bytes(const Sweep& sweep, int vector_bytes) {
  return sweep.length * vector_bytes * (has_filter(sweep) ? 4 : 2);
}

}  // namespace weft
