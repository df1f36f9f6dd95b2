#pragma once

#include "cpu/fftw_plan.hpp"
#include "ops/roots.hpp"

namespace weft::cpu {

/// All that a sweep needs on the CPU. The pointers are null where a step is not used.
struct LineRunner {
  static constexpr Index kChirpPoints = 1024;

  Sweep sweep;
  BundleLayout layout;
  const FftwPlan* first = nullptr;
  const FftwPlan* second = nullptr;  ///< the inverse of a convolution
  const void* twist = nullptr;       ///< one root of the sweep's precision for each point
  ops::Roots twiddles;
  const void* chirp = nullptr;  ///< the first kChirpPoints factors of a square twiddle, unconjugated

  void operator()(const Bindings& bindings) const;
};

}  // namespace weft::cpu
