// Which implementation a GPU uses for each step. The back end follows it, and the cost model prices it.
#pragma once

#include "spec/direct_call.hpp"
#include "spec/on_chip_split.hpp"
#include "spec/on_chip_tile.hpp"

namespace weft {

/// No way is set for a step other than a sweep, or for a sweep whose lines must be gathered for cuFFT.
struct GpuMethod {
  std::size_t steps = 1;  ///< how many it does
  std::optional<DirectCall> direct;
  std::optional<OnChipSequence> on_chip;
  std::optional<OnChipTiles> tiles;  ///< excludes the other two

  /// Where both of the first two are set, only a measurement can tell which is faster. Without one, a single fused
  /// launch for each sweep is as good and far quicker to plan, and cuFFT is slow on long columns alone.
  [[nodiscard]] bool prefers_on_chip() const {
    return on_chip && (!direct || on_chip->parts.size() == steps || direct->axes.back().out != 1);
  }
};

/// The method for the start of `steps`. A `shared_limit` of 0 leaves everything to cuFFT.
GpuMethod choose_gpu_method(std::span<const Step> steps, Index shared_limit);

}  // namespace weft
