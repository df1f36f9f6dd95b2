#pragma once

#include "ops/map_strip.hpp"
#include "ops/summary.hpp"

namespace weft::cpu {

inline constexpr int kStripLanes = 256;

void run(const ops::MapCall& call);
void run(const ops::ReduceCall& call);

}  // namespace weft::cpu
