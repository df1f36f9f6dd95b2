#pragma once

#include "spec/copy.hpp"

namespace weft::cpu {

/// Copies between arrays in host memory that do not overlap.
void copy(const CopyShape& shape, const std::byte* from, std::byte* to);

/// The same, but bypassing the cache where it can: for results that nothing will read soon.
void copy_past_cache(const CopyShape& shape, const std::byte* from, std::byte* to);

}  // namespace weft::cpu
