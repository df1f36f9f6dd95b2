// What each command that works on files computes.
#pragma once

#include <functional>

#include "weft/weft.hpp"

namespace weft::cli {

/// The arrays of a command: its input and perhaps a second, and its results. They have null data until they are read.
struct Computation {
  /// The shape and type of each result, from the inputs' layouts and the precision.
  std::function<std::vector<ConstView>(const std::vector<ConstView>& inputs, Precision precision)> results;
  /// A result that was not asked for has no pieces.
  std::function<Plan(const Runtime& runtime, const std::vector<Input>& inputs, const std::vector<Output>& outputs)>
      plan;
};

// Each keeps a reference to its options, which the command line fills in later.
Computation transform_job(FftKind kind, const FftOptions& options, const Index& real_length);
Computation trigonometric_job(Pipeline& (Pipeline::*step)(const DctOptions&), const DctOptions& options);
Computation convolution_job(bool correlate, const ConvolutionOptions& options);
Computation derivative_job(const DerivativeOptions& options);
Computation deconvolution_job(const DeconvolutionOptions& options);
/// Its results are the score, the best index, the mean and the variance.
Computation match_job(const MatchOptions& options);

}  // namespace weft::cli
