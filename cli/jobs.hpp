// What each command that works on files computes.
#pragma once

#include <functional>

#include "weft/weft.hpp"

namespace weft::cli {

struct Task {
  std::vector<ArrayInfo> results;
  /// A result that was not asked for has no pieces.
  std::function<Plan(const Runtime& runtime, const std::vector<Output>& outputs)> plan;
};

/// Takes the command's input, and its second if it has one. Unless the options name axes, the task works on each
/// channel, time point or image of a stack by itself.
using Computation = std::function<Task(const std::vector<ArrayFile>& inputs, Precision precision)>;

// Each keeps a reference to its options, which the command line fills in later.
Computation transform_job(FftKind kind, const FftOptions& options, const Index& real_length);
Computation trigonometric_job(Pipeline& (Pipeline::*step)(const DctOptions&), const DctOptions& options);
Computation convolution_job(bool correlate, const ConvolutionOptions& options);
Computation derivative_job(const DerivativeOptions& options);
Computation deconvolution_job(const DeconvolutionOptions& options);
/// Its results are the score, the best index, the mean and the variance. `axes` are those of a template.
Computation match_job(const MatchOptions& options, const Dims& axes);

}  // namespace weft::cli
