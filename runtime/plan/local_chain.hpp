// One rank's part of a segment, as a problem of its own.
#pragma once

#include "plan/segments.hpp"

namespace weft::plan {

/// `in` holds the rank's need and `out` its region. The result counts its indices from their first elements.
ChainProblem local_chain(const ChainProblem& problem, const Segment& segment, const Fragment& in, const Fragment& out);

/// Whether a segment can leave its result where it found its input.
bool works_in_place(const Segment& segment);

/// A hash of what a chain computes, which ranks compare.
std::size_t fingerprint(const ChainProblem& problem);

}  // namespace weft::plan
