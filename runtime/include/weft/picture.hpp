#pragma once

#include <filesystem>

#include "weft/view.hpp"

namespace weft {

enum class Shading {
  value,          ///< from dark at the least to light at the greatest; of complex values, the magnitude
  log_magnitude,  ///< likewise, over at most the eight decades below the greatest
  phase,          ///< round a wheel of hues, red at 0
};

/// Writes a colour-mapped PNG of a two-dimensional array in host memory, one pixel for each element and row 0 at the
/// top. What is not finite is magenta. The file appears whole or not at all.
void save_picture(const std::filesystem::path& path, const ConstView& plane, Shading shading = Shading::value);

}  // namespace weft
