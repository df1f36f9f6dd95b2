#include "jobs.hpp"

namespace weft::cli {
namespace {

using Layouts = std::vector<ConstView>;
using Inputs = std::vector<Input>;
using Outputs = std::vector<Output>;

ConstView result(const Dims& shape, bool complex, Precision precision) {
  return {nullptr, complex ? complex_type(precision) : real_type(precision), shape};
}

Layouts like_the_input(const Layouts& inputs, Precision precision) {
  return {result(inputs[0].shape, is_complex(inputs[0].type), precision)};
}

}  // namespace

Computation transform_job(FftKind kind, const FftOptions& options, const Index& real_length) {
  return {[&, kind](const Layouts& inputs, Precision precision) {
            return Layouts{
                result(fft_shape(kind, inputs[0].shape, options.axes, real_length), kind != FftKind::irfft, precision)};
          },
          [&, kind](const Runtime& runtime, const Inputs& in, const Outputs& out) {
            return runtime.plan_fft(kind, in[0], out[0], options);
          }};
}

Computation trigonometric_job(Pipeline& (Pipeline::*step)(const DctOptions&), const DctOptions& options) {
  return {like_the_input, [&, step](const Runtime& runtime, const Inputs& in, const Outputs& out) {
            Pipeline pipeline;
            return runtime.plan((pipeline.*step)(options), in[0], out[0]);
          }};
}

Computation convolution_job(bool correlate, const ConvolutionOptions& options) {
  return {[&](const Layouts& inputs, Precision precision) {
            return Layouts{result(convolution_shape(inputs[0].shape, inputs[1].shape, options),
                                  is_complex(inputs[0].type) || is_complex(inputs[1].type), precision)};
          },
          [&, correlate](const Runtime& runtime, const Inputs& in, const Outputs& out) {
            return correlate ? runtime.plan_correlation(in[0], in[1], out[0], options)
                             : runtime.plan_convolution(in[0], in[1], out[0], options);
          }};
}

Computation derivative_job(const DerivativeOptions& options) {
  return {like_the_input, [&](const Runtime& runtime, const Inputs& in, const Outputs& out) {
            return runtime.plan_derivative(in[0], out[0], options);
          }};
}

Computation deconvolution_job(const DeconvolutionOptions& options) {
  return {like_the_input, [&](const Runtime& runtime, const Inputs& in, const Outputs& out) {
            return runtime.plan_deconvolution(in[0], in[1], out[0], options);
          }};
}

Computation match_job(const MatchOptions& options) {
  return {[](const Layouts& inputs, Precision precision) {
            const ConstView map = result(inputs[0].shape, false, precision);
            return Layouts{map, {nullptr, DType::int32, map.shape}, map, map};
          },
          [&](const Runtime& runtime, const Inputs& in, const Outputs& out) {
            const auto wanted = [](const Output& array) {
              return array.pieces.empty() ? std::nullopt : std::optional(array);
            };
            return runtime.plan_match(in[0], in[1].pieces.front().view,
                                      {out[0], wanted(out[1]), wanted(out[2]), wanted(out[3])}, options);
          }};
}

}  // namespace weft::cli
