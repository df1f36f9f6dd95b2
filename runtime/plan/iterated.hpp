// The recipes with a loop: deconvolution and template matching.
#pragma once

#include "plan/problem.hpp"

namespace weft::plan {

/// Each keeps up to this many arrays of the image's size from round to round.
inline constexpr int kLoopArrays = 3;

/// The first `resident` of them are spread over the team, and the others are on `overflow`.
struct LoopHomes {
  int resident;
  int overflow;
};

/// `lengths` are those of the convolutions' frames.
Recipe deconvolution_recipe(const DeconvolutionProblem& problem, const Machine& machine, const Team& team,
                            std::span<const Index> lengths, LoopHomes where);

Recipe match_recipe(const MatchProblem& problem, const Machine& machine, const Team& team,
                    std::span<const Index> lengths, Index batch, LoopHomes where);

}  // namespace weft::plan
