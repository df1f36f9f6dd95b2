// Which implementation a GPU uses for each step. The back end follows it, and the cost model prices it.
#pragma once

#include "spec/direct_call.hpp"
#include "spec/on_chip.hpp"

namespace weft {

/// Neither `direct` nor `on_chip` is set for a copy, or for a sweep whose lines must be gathered for cuFFT.
struct GpuMethod {
  std::optional<DirectCall> direct;
  std::optional<OnChipLaunch> on_chip;
  std::optional<DirectCall> rival;  ///< of the fused kernel, and so close that only a measurement can tell

  [[nodiscard]] std::size_t steps() const { return direct ? direct->sweeps : 1; }
};

/// The method for the start of `steps`. A `shared_limit` of 0 leaves everything to cuFFT.
GpuMethod choose_gpu_method(std::span<const Step> steps, Index shared_limit);

}  // namespace weft
