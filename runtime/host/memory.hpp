#pragma once

#include <memory>

#include "weft/dims.hpp"

namespace weft::host {

/// Zeroed memory on page boundaries, on huge pages if it is large and the system allows.
std::shared_ptr<std::byte> allocate(Index bytes);

/// The same, locked so that any GPU can reach it. Needs a GPU.
std::shared_ptr<std::byte> allocate_pinned(Index bytes);

}  // namespace weft::host
