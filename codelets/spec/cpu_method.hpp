// How a CPU runs a sweep: in the fused kernel or by FFTW. The back end follows the choice, and the planner prices it.
#pragma once

#include <vector>

#include "spec/sweep.hpp"

namespace weft {

/// The stages in which the fused kernel transforms `points` complex points.
struct LaneStages {
  static constexpr int kLargestRadix = 167;

  /// The other radices are the primes from 7 on, which all share one loop.
  static constexpr bool is_unrolled(int radix) { return radix % 2 == 0 || radix <= 5; }

  explicit LaneStages(Index points);

  Index length;  ///< more than the points where they are transformed as a convolution, after Bluestein
  std::vector<int> radices;
  Index room;           ///< the points of work area that it needs
  double instructions;  ///< for each of the points
};

/// The complex points that the fused kernel transforms for a line. Real samples go in pairs, if their number is even.
inline Index lane_points(const Sweep& sweep) {
  return is_real(sweep.transform) && sweep.length % 2 == 0 ? sweep.length / 2 : sweep.length;
}

/// The first stage of a real transform of odd length leaves an odd number of runs, of which the larger half goes on.
Index points_after_first_stage(const Sweep& sweep, const LaneStages& stages);

/// The registers of work area in which a bundle is transformed. After them, each bundle of a stack has its results.
Index lane_registers(const Sweep& sweep, const LaneStages& stages);
Index stacked_registers(const Sweep& sweep);

struct CpuMethod {
  Sweep sweep;     ///< with merged batch axes, of which the first is the one to bundle
  int lane_bytes;  ///< of the fused kernel's registers; 0 for FFTW
  Index work_bytes;
  double instructions;  ///< for each point of the frames, of the kind by which a core's rate is measured
  /// If more than 1, a bundle is the whole first batch axis at so many places along the second.
  Index groups = 1;
  /// If more than 1, the output is dense along the second batch axis, and so many bundles along it are stored together.
  Index depth = 1;
};

/// Whether a transform of `length` and its maps are better run as one. They then always run in the fused kernel.
bool suits_mapped_sweep(Index length, Index lines);

/// `vector_bytes` is the width of the processor's registers, or 0 to leave everything to FFTW.
CpuMethod choose_cpu_method(const Sweep& sweep, int vector_bytes);

}  // namespace weft
