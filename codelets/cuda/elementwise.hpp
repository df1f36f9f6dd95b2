#pragma once

#include "ops/map_call.hpp"
#include "ops/summary.hpp"

namespace weft::cuda {

void enqueue(const ops::MapCall& call, void* stream);
void enqueue(const ops::ReduceCall& call, void* stream);

}  // namespace weft::cuda
