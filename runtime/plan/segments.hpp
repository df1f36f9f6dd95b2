// Divides a chain among ranks. It looks at boxes alone, so every rank comes to the same answer.
#pragma once

#include "plan/problem.hpp"

namespace weft::plan {

/// Each rank's box of an array, if it has one.
using Layout = std::vector<std::optional<Box>>;

/// Links that the ranks do without an exchange.
struct Segment {
  std::vector<ChainLink> links;
  Pass pass;       ///< of the links' outlines
  Layout regions;  ///< of the output, which they cover once
  Layout needs;    ///< of the input, with halos; under `wrap` they may leave the array
};

Layout layout_of(const Field& field, const Machine& machine);

/// Stages that read and write what the link does. A convolution has one for each axis, and then one with its kernel.
std::vector<Stage> outline_of(const ChainLink& link);

/// One rank's box when those axes of `shape` that `may_cut` lists are shared out evenly: in slabs if an axis has a
/// plane for each rank, and otherwise in pencils. Earlier axes are preferred.
std::optional<Box> even_box(const Dims& shape, const Dims& may_cut, int rank, int ranks);

/// As few segments as keep the ranks evenly loaded, in the caller's own layouts where those allow.
std::vector<Segment> segments_of(const ChainProblem& problem, const Machine& machine);

}  // namespace weft::plan
