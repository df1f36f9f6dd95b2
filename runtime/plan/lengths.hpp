// The transform lengths worth trying for one axis of a convolution.
#pragma once

#include <vector>

#include "plan/machine.hpp"
#include "plan/window.hpp"

namespace weft::plan {

/// In rising order; the last holds the whole axis. A folded frame has two samples to each point of its transform.
std::vector<Index> candidate_lengths(const Window& window, bool folded, const Device& device);

}  // namespace weft::plan
