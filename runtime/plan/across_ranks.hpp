// One rank's schedules for a chain whose arrays are spread over ranks: its part of each segment, and the exchanges.
#pragma once

#include <functional>

#include "plan/search.hpp"

namespace weft::plan {

/// `plan_here` plans a problem that lies within this rank. Empty if nothing fits.
std::optional<Candidate> across_ranks(const ChainProblem& problem, const Machine& machine,
                                      const std::function<std::optional<Candidate>(const Problem&)>& plan_here);

}  // namespace weft::plan
