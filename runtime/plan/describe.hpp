#pragma once

#include <string>

#include "plan/search.hpp"

namespace weft::plan {

/// The recipe, then each pass with its steps and its boxes on each device.
std::string describe(const Candidate& candidate, const Machine& machine);

}  // namespace weft::plan
