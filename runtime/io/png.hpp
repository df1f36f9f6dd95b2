#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "weft/dims.hpp"

namespace weft::io {

using Colour = std::array<std::uint8_t, 3>;

/// `pixels` are red, green and blue, row by row.
void write_png(const std::filesystem::path& path, Index height, Index width, const std::vector<Colour>& pixels);

}  // namespace weft::io
