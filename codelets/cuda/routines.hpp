// The ways in which a GPU runs sweeps.
#pragma once

#include "cuda/resources.hpp"
#include "spec/gpu_method.hpp"

namespace weft::cuda {

/// cuFFT on the arrays as they lie.
Routine direct_routine(const DirectCall& call, Resources& resources);

/// The fused kernel.
Routine on_chip_routine(const OnChipSequence& sequence, Index shared_limit, Resources& resources);

/// The fused kernel for small tiles of two axes.
Routine tile_routine(const OnChipTiles& tiles, Resources& resources);

/// cuFFT on lines gathered into the work area, which can run any sweep. `sweep` has merged batch axes.
Routine gathered_routine(const Sweep& sweep, Resources& resources);

/// Times sweeps that both a direct call and the fused kernel can run, on memory that it allocates for the purpose.
/// True also if there is no room for that.
bool cufft_is_faster(std::span<const Step> steps, int gpu, Index shared_limit);

}  // namespace weft::cuda
