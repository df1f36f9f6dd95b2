// The recipe for any run of stages.
#pragma once

#include "plan/problem.hpp"

namespace weft::plan {

/// `frames` has the lengths for the axes of each convolution in turn. Transforms of at least `long_from` points are
/// split, with the arrays that this needs on `device`. A shorter one that is multiplied by a filter and inverted again
/// becomes one sweep.
Recipe chain_recipe(const ChainProblem& problem, const Machine& machine, std::span<const Index> frames, Index long_from,
                    int device);

}  // namespace weft::plan
