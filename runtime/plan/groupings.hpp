// The ways worth trying of grouping a phase's stages into passes.
#pragma once

#include "plan/stage.hpp"

namespace weft::plan {

/// The stages of each pass.
using Grouping = std::vector<std::vector<Stage>>;

/// The one with the fewest passes comes first.
std::vector<Grouping> groupings(const std::vector<Stage>& stages);

/// The stages of a plain complex transform may run in any order. The scale can stay with whichever has it.
bool commutes(const Stage& stage);

}  // namespace weft::plan
