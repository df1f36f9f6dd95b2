// Chooses the boxes into which one device cuts its part of a pass.
#pragma once

#include <optional>

#include "plan/field.hpp"
#include "plan/pass.hpp"

namespace weft::plan {

/// A pass with the arrays that it reads and writes.
struct PlacedPass {
  Pass pass;
  Field in;
  Field out;
  std::vector<Field> sides;  ///< as the pass lists them
  Dims order;                ///< of the axes in memory, slowest first
  bool may_overwrite_input = false;
};

/// A job on files runs once, so it also pays for the first touch of its host memory, at this many bytes a second.
inline constexpr double kFirstTouchRate = 2e9;

struct Cut {
  Dims box;  ///< of the output
  double seconds = 0;
  double disk_seconds = 0;  ///< of those, for which it keeps the disk busy
};

/// How many boxes a device holds at once for each array that it streams: one arriving, one in use, one leaving.
/// A box with a halo also lends it to the next.
inline Index ring_depth(const Device& device, bool halo) { return device.workers + (halo ? 3 : 2); }

/// The fastest cut of `region` whose boxes, scratch and work areas fit in `memory` bytes.
std::optional<Cut> choose_cut(const PlacedPass& placed, const Machine& machine, int device, const Box& region,
                              Index memory);

}  // namespace weft::plan
