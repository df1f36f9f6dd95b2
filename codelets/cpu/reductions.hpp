#pragma once

#include "ops/summary.hpp"

namespace weft::cpu {

void run(const ops::ReduceCall& call);

}  // namespace weft::cpu
