// The three ways in which a GPU runs sweeps.
#pragma once

#include "cuda/resources.hpp"
#include "spec/direct_call.hpp"
#include "spec/on_chip.hpp"

namespace weft::cuda {

/// cuFFT on the arrays as they lie. `first` is the first of the sweeps that `call` replaces.
Routine direct_routine(const Sweep& first, const DirectCall& call, Resources& resources);

/// The fused kernel. `sweep` has merged batch axes.
Routine on_chip_routine(const Sweep& sweep, const OnChipLaunch& launch, Index shared_limit, Resources& resources);

/// cuFFT on lines gathered into the work area, which can run any sweep. `sweep` has merged batch axes.
Routine gathered_routine(const Sweep& sweep, Resources& resources);

}  // namespace weft::cuda
