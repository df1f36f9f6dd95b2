#pragma once

#include "ops/summary.hpp"

namespace weft::cpu {

/// The same reduction, but if its runs are rows, those of one line follow each other as they do in memory.
Reduce along_rows(Reduce reduce);

void run(const ops::ReduceCall& call);

}  // namespace weft::cpu
