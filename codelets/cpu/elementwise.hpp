#pragma once

#include "ops/map_strip.hpp"
#include "ops/summary.hpp"

namespace weft::cpu {

void run(const ops::MapCall& call);
void run(const ops::ReduceCall& call);

}  // namespace weft::cpu
