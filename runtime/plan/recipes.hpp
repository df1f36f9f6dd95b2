// The ways of writing a problem as phases.
#pragma once

#include "plan/problem.hpp"

namespace weft::plan {

/// Axes of at least `long_from` points are split, with the arrays that this needs on `device`.
Recipe transform_recipe(const TransformProblem& problem, const Machine& machine, Index long_from, int device);

/// Transforms frames of `lengths` points, one for each of the problem's axes, the first of them folded if the data is
/// real. An axis that its frame does not hold is tiled.
Recipe convolution_recipe(const ConvolutionProblem& problem, const Machine& machine, const Dims& lengths);

/// For a problem with one axis and a kernel too long for one task.
Recipe long_convolution_recipe(const ConvolutionProblem& problem, const Machine& machine, int device);

/// The same problem with less work: without the taps that meet only zeros, without axes of one tap, and with the
/// axes ordered from the fastest in memory.
ConvolutionProblem simplified(ConvolutionProblem problem);

}  // namespace weft::plan
