// The sizes of a step that its cost depends on, on any device.
#pragma once

#include "plan/machine.hpp"
#include "spec/backend.hpp"

namespace weft::plan {

struct SweepLoad {
  double points;        ///< complex, in all frames
  double point_bytes;   ///< of one
  double array_bytes;   ///< read from the input and written to the output
  double filter_bytes;  ///< distinct
  double rate;          ///< of one worker, in the sweep's precision

  SweepLoad(const Sweep& sweep, const Device& device);
};

struct ElementLoad {
  double bytes = 0;
  double instructions = 0;  ///< of a core
};

/// Of a step other than a sweep.
ElementLoad load_of(const Step& step);

/// The share of the memory's speed that pieces of `bytes` reach, where `half_speed` bytes reach half of it.
inline double efficiency(double bytes, double half_speed) { return bytes / (bytes + half_speed); }

}  // namespace weft::plan
