// Turns the caller's options into the planner's terms, or says what is wrong with them.
#pragma once

#include "plan/problem.hpp"
#include "weft/jobs.hpp"

namespace weft::detail {

/// Each axis counted from 0, in the order given.
Dims resolve_axes(const Dims& axes, int rank);

/// The factor of a transform of `points`.
double scale_of(Norm norm, bool inverse, double points);

/// Checks the two arrays against each other. The result lacks its fields and aliasing.
plan::TransformProblem transform_problem(FftKind kind, const Input& in, const Output& out, const FftOptions& options);

/// The kernel with the input's rank.
Input with_rank_of(const Input& kernel, const Dims& input_shape, const Dims& axes);

/// `kernel` has the input's rank. For a correlation the windows are those of the reversed kernel.
std::vector<plan::WindowedAxis> windows_of(const Dims& input, const Dims& kernel, const ConvolutionOptions& options,
                                           bool correlate);

void check_result_shape(const Dims& given, const Dims& expected);

}  // namespace weft::detail
