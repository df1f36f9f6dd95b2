// The ways of writing a problem as phases.
#pragma once

#include "plan/problem.hpp"

namespace weft::plan {

/// Axes of at least `long_from` points are split, with the arrays that this needs on `device`.
Recipe transform_recipe(const TransformProblem& problem, const Machine& machine, Index long_from, int device);

/// Appends stages that transform frames of `lengths` points, one for each of the job's axes, the first of them folded
/// if the data is real. An axis that its frame does not hold is tiled. With a bank of kernels, the input's spectrum is
/// made once for them all, and theirs in each run. Returns a summary.
std::string append_convolution(RecipePart& part, const Convolving& job, Precision precision,
                               std::span<const Index> lengths, bool is_bank = false);

Recipe convolution_recipe(const ConvolutionProblem& problem, const Machine& machine, std::span<const Index> lengths);

/// For a problem with one axis and a kernel too long for one task.
Recipe long_convolution_recipe(const ConvolutionProblem& problem, const Machine& machine, int device);

/// Leaves out the taps that meet only zeros.
void drop_idle_taps(Field& kernel, std::vector<WindowedAxis>& axes);

/// From the fastest in `order`, and without the axes of one tap unless all are such.
void order_axes(std::vector<WindowedAxis>& axes, const Dims& order);

}  // namespace weft::plan
