#pragma once

#include "ops/map_call.hpp"

namespace weft::cpu {

inline constexpr int kStripLanes = 512;

void run(const ops::MapCall& call);

}  // namespace weft::cpu
