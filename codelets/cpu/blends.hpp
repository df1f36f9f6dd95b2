// The maps of a MappedSweep as tables, which the fused kernel follows as it loads and stores.
#pragma once

#include "cpu/lane_runner.hpp"
#include "spec/mapped_sweep.hpp"

namespace weft::cpu {

/// From the loaded samples to each real of the frame, as a sweep without maps would have loaded it.
Blends blends_before(const MappedSweep& step, const LaneTables& tables);

/// From the reals that the transform leaves to each stored sample, scaled.
Blends blends_after(const MappedSweep& step, const LaneTables& tables);

}  // namespace weft::cpu
