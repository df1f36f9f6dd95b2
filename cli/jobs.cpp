#include "jobs.hpp"

#include "commands.hpp"

namespace weft::cli {
namespace {

using Files = std::vector<ArrayFile>;
using Outputs = std::vector<Output>;

/// It keeps the input's labels and voxel size, and its memory order, which spares a transposition.
ArrayInfo result_like(ArrayInfo input, const Dims& shape, bool complex, Precision precision) {
  input.shape = shape;
  input.type = complex ? complex_type(precision) : real_type(precision);
  return input;
}

ArrayInfo result_like(const ArrayInfo& input, Precision precision) {
  return result_like(input, input.shape, is_complex(input.type), precision);
}

Dims axes_for(const ArrayInfo& input, const Dims& named) {
  if (!named.empty()) return named;
  if (input.spatial_axes().empty())
    reject("the input's axes are " + input.axes + ", none of them space; name those to work along with --axes");
  return input.spatial_axes();
}

/// Refuses a kernel whose `rank` dimensions could be meant for the input's channels or time points.
void check_unambiguous(const ArrayInfo& input, int rank, const std::string& role) {
  const Dims spatial = input.spatial_axes();
  if (spatial.size() == input.shape.size() || rank == spatial.size()) return;
  Dims all;
  while (all.size() < input.shape.size()) all.push_back(all.size());
  reject("the input is " + to_string(input.shape) + " with axes " + input.axes + ", of which only " +
         to_string(spatial, ",") + " are space, but the " + role + " has " + std::to_string(rank) +
         " dimensions; give it " + std::to_string(spatial.size()) +
         " to work on each channel, time point or image by itself, or name its axes, as in --axes " +
         to_string(all, ","));
}

/// A table has two dimensions, but one row or column of it serves as a kernel of one.
View kernel_for(const ArrayInfo& input, const ArrayFile& file, const Dims& named, const std::string& role) {
  View kernel = file.view();
  if (file.info().is_table && kernel.shape.contains(1) && axes_for(input, named).size() == 1)
    return {kernel.data, kernel.type, {kernel.shape.product()}, {}, kernel.location};
  if (!named.empty()) return kernel;
  const ArrayInfo& own = file.info();
  const bool has_channels = own.spatial_axes().size() < own.shape.size();
  if (has_channels && own.axes != input.axes) {
    reject("the " + role + "'s axes are " + own.axes +
           ", not all of them space; name the input's axes that they stand for with --axes");
  }
  if (!has_channels) check_unambiguous(input, own.shape.size(), role);
  return kernel;
}

/// The bank with an axis of one element for each of the input's that a template lacks.
ConstView bank_for(const ArrayInfo& input, ConstView bank, const Dims& named) {
  const Dims axes = axes_for(input, named);
  if (named.empty()) check_unambiguous(input, bank.shape.size() - 1, "bank's template");
  if (bank.shape.size() != axes.size() + 1) {
    reject("the bank of templates has " + std::to_string(bank.shape.size()) + " dimensions, but needs " +
           std::to_string(axes.size() + 1) + ": one that counts them, and a template's");
  }
  const int rank = input.shape.size();
  ConstView wide(bank.data, bank.type, Dims::filled(rank + 1, 1), Dims::filled(rank + 1, 0), bank.location);
  Dims taken;
  for (int index = -1; index < axes.size(); ++index) {
    const Index place = index < 0 ? 0 : 1 + axes[index] + (axes[index] < 0 ? rank : 0);
    if (index >= 0 && (place < 1 || place > rank || taken.contains(place)))
      reject("--axes must name different axes of the input's " + std::to_string(rank));
    taken.push_back(place);
    wide.shape[place] = bank.shape[index + 1];
    wide.strides[place] = bank.strides[index + 1];
  }
  return wide;
}

}  // namespace

Computation transform_job(FftKind kind, const FftOptions& options, const Index& real_length) {
  return [&, kind](const Files& inputs, Precision precision) -> Task {
    const ArrayInfo& in = inputs[0].info();
    const FftOptions chosen{axes_for(in, options.axes), options.norm};
    return {{result_like(in, fft_shape(kind, in.shape, chosen.axes, real_length), kind != FftKind::irfft, precision)},
            [=](const Runtime& runtime, const Outputs& out) {
              return runtime.plan_fft(kind, inputs[0].view(), out[0], chosen);
            }};
  };
}

Computation trigonometric_job(Pipeline& (Pipeline::*step)(const DctOptions&), const DctOptions& options) {
  return [&, step](const Files& inputs, Precision precision) -> Task {
    Pipeline pipeline;
    (pipeline.*step)({options.type, axes_for(inputs[0].info(), options.axes), options.norm});
    return {{result_like(inputs[0].info(), precision)}, [=](const Runtime& runtime, const Outputs& out) {
              return runtime.plan(pipeline, inputs[0].view(), out[0]);
            }};
  };
}

Computation convolution_job(bool correlate, const ConvolutionOptions& options) {
  return [&, correlate](const Files& inputs, Precision precision) -> Task {
    const ArrayInfo& in = inputs[0].info();
    const View kernel = kernel_for(in, inputs[1], options.axes, "kernel");
    ConvolutionOptions chosen = options;
    if (in.spatial_axes().size() < in.shape.size()) chosen.axes = axes_for(in, options.axes);
    return {{result_like(in, convolution_shape(in.shape, kernel.shape, chosen),
                         is_complex(in.type) || is_complex(kernel.type), precision)},
            [=](const Runtime& runtime, const Outputs& out) {
              return correlate ? runtime.plan_correlation(inputs[0].view(), kernel, out[0], chosen)
                               : runtime.plan_convolution(inputs[0].view(), kernel, out[0], chosen);
            }};
  };
}

Computation derivative_job(const DerivativeOptions& options) {
  return [&](const Files& inputs, Precision precision) -> Task {
    return {{result_like(inputs[0].info(), precision)}, [=](const Runtime& runtime, const Outputs& out) {
              return runtime.plan_derivative(inputs[0].view(), out[0], options);
            }};
  };
}

Computation deconvolution_job(const DeconvolutionOptions& options) {
  return [&](const Files& inputs, Precision precision) -> Task {
    const ArrayInfo& in = inputs[0].info();
    const View psf = kernel_for(in, inputs[1], options.axes, "PSF");
    DeconvolutionOptions chosen = options;
    if (in.spatial_axes().size() < in.shape.size()) chosen.axes = axes_for(in, options.axes);
    return {{result_like(in, in.shape, false, precision)}, [=](const Runtime& runtime, const Outputs& out) {
              return runtime.plan_deconvolution(inputs[0].view(), psf, out[0], chosen);
            }};
  };
}

Computation match_job(const MatchOptions& options, const Dims& axes) {
  return [&](const Files& inputs, Precision precision) -> Task {
    const ArrayInfo map = result_like(inputs[0].info(), inputs[0].info().shape, false, precision);
    ArrayInfo best = map;
    best.type = DType::int32;
    return {{map, best, map, map},
            [=, bank = bank_for(map, inputs[1].view(), axes)](const Runtime& runtime, const Outputs& out) {
              const auto wanted = [](const Output& array) {
                return array.pieces.empty() ? std::nullopt : std::optional(array);
              };
              return runtime.plan_match(inputs[0].view(), bank,
                                        {out[0], wanted(out[1]), wanted(out[2]), wanted(out[3])}, options);
            }};
  };
}

}  // namespace weft::cli
