// Planning on all ranks together.
#pragma once

#include "api/binder.hpp"

namespace weft::detail {

/// `in` and `out` each have this rank's piece alone.
Plan plan_on_ranks(const RuntimeState& runtime, const Pipeline& pipeline, const Input& in, const Output& out);

/// Refuses what a chain cannot do across ranks.
void check_for_ranks(const plan::ChainProblem& problem, const exec::Context& context);

}  // namespace weft::detail
