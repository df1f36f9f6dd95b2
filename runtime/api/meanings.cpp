#include "api/meanings.hpp"

#include <cmath>
#include <utility>

#include "api/arguments.hpp"

namespace weft {
namespace detail {
namespace {

/// One value for each of `axes`, spread over `rank` dimensions.
Dims scattered(const Dims& values, const Dims& axes, int rank, Index elsewhere) {
  Dims all = Dims::filled(rank, elsewhere);
  for (int index = 0; index < axes.size(); ++index) all[axes[index]] = values[index];
  return all;
}

Dims full_kernel_shape(const Dims& kernel, const Dims& input, const Dims& axes) {
  check_shape(input, "input");
  check_shape(kernel, "kernel");
  if (kernel.size() == input.size()) return kernel;
  if (kernel.size() != axes.size()) {
    reject("the kernel has " + std::to_string(kernel.size()) + " dimensions and the input " +
           std::to_string(input.size()) + "; give them the same number, or name one axis for each of the kernel's");
  }
  return scattered(kernel, resolve_axes(axes, input.size()), input.size(), 1);
}

}  // namespace

Dims resolve_axes(const Dims& axes, int rank) {
  if (axes.empty()) return all_axes(rank);
  Dims resolved;
  for (const Index given : axes) {
    if (given < -rank || given >= rank) {
      reject("axis " + std::to_string(given) + " does not exist in an array of " + std::to_string(rank) +
             " dimensions");
    }
    const Index axis = given < 0 ? given + rank : given;
    if (resolved.contains(axis)) reject("axis " + std::to_string(axis) + " is named twice");
    resolved.push_back(axis);
  }
  return resolved;
}

void check_result_shape(const Dims& given, const Dims& expected) {
  if (given != expected)
    reject("the output's shape is " + to_string(given) + ", but the result's is " + to_string(expected));
}

double scale_of(Norm norm, bool inverse, double points) {
  if (norm == Norm::ortho) return 1 / std::sqrt(points);
  return inverse == (norm == Norm::backward) ? 1 / points : 1;
}

plan::TransformProblem transform_problem(FftKind kind, const Input& in, const Output& out, const FftOptions& options) {
  plan::TransformProblem problem;
  problem.axes = resolve_axes(options.axes, in.shape.size());
  const bool to_real = kind == FftKind::irfft;
  const Index real_length = to_real && out.shape.size() == in.shape.size() ? out.shape[problem.axes.back()] : 0;
  check_result_shape(out.shape, fft_shape(kind, in.shape, options.axes, real_length));
  if (kind == FftKind::rfft && is_complex(in.type()))
    reject(std::string("rfft needs real input, not ") + name_of(in.type()));
  if (is_complex(out.type()) == to_real) {
    reject(std::string("the output must be ") + (to_real ? "real" : "complex") + ", not " + name_of(out.type()));
  }
  constexpr std::array kTransforms{Transform::forward, Transform::inverse, Transform::real_forward,
                                   Transform::real_inverse};
  problem.transform = kTransforms.at(std::to_underlying(kind));

  double points = 1;
  for (const Index axis : problem.axes) points *= static_cast<double>((to_real ? out.shape : in.shape)[axis]);
  problem.scale = scale_of(options.norm, to_real || kind == FftKind::ifft, points);
  return problem;
}

Input with_rank_of(const Input& kernel, const Dims& input_shape, const Dims& axes) {
  Input result = kernel;
  result.shape = full_kernel_shape(kernel.shape, input_shape, axes);
  const int rank = input_shape.size();
  if (kernel.shape.size() == rank) return result;
  const Dims places = resolve_axes(axes, rank);
  for (auto& [start, view] : result.pieces) {
    start = scattered(start, places, rank, 0);
    view.shape = scattered(view.shape, places, rank, 1);
    view.strides = scattered(view.strides, places, rank, 0);
  }
  return result;
}

std::vector<plan::WindowedAxis> windows_of(const Dims& input, const Dims& kernel, const ConvolutionOptions& options,
                                           bool correlate) {
  const Dims axes = resolve_axes(options.axes, input.size());
  if (!options.origin.empty() && options.origin.size() != axes.size())
    reject("the origin needs one value for each axis");
  std::vector<plan::WindowedAxis> windows;
  int long_axes = 0;
  bool kernel_longer = false;
  bool input_longer = false;
  for (int index = 0; index < axes.size(); ++index) {
    const Index inputs = input[axes[index]];
    const Index taps = kernel[axes[index]];
    const Index origin = options.origin.empty() ? 0 : options.origin[index];
    plan::Window window{inputs, taps, 0, inputs + taps - 1, options.boundary};
    if (options.mode == Mode::same) {
      const Index centre = correlate ? taps / 2 : (taps - 1) / 2;
      if (origin < -centre || origin >= taps - centre) {
        reject("origin " + std::to_string(origin) + " puts the centre outside a kernel of " + std::to_string(taps) +
               " taps");
      }
      window.offset = correlate ? taps - 1 - centre - origin : centre + origin;
      window.outputs = inputs;
    } else if (origin != 0) {
      reject("an origin needs mode same");
    } else if (options.mode == Mode::valid) {
      window = {inputs, taps, std::min(inputs, taps) - 1, std::abs(inputs - taps) + 1, Boundary::zero};
      kernel_longer = kernel_longer || (taps > inputs && inputs > 1);
      input_longer = input_longer || (inputs > taps && taps > 1);
    }
    long_axes += taps > 1 ? 1 : 0;
    windows.push_back({static_cast<int>(axes[index]), window});
  }
  if (kernel_longer && input_longer) {
    reject("mode valid needs one array to be at least as large as the other on every axis, but they are " +
           to_string(input) + " and " + to_string(kernel));
  }
  if (long_axes > 3) reject("a convolution runs along at most three axes; name them");
  return windows;
}

}  // namespace detail

Dims fft_shape(FftKind kind, const Dims& input, const Dims& axes, Index real_length) {
  detail::check_shape(input, "input");
  const Index last = detail::resolve_axes(axes, input.size()).back();
  Dims shape = input;
  if (kind == FftKind::rfft) shape[last] = input[last] / 2 + 1;
  if (kind == FftKind::irfft) shape[last] = real_length == 0 ? 2 * (input[last] - 1) : real_length;
  if (shape[last] < 1)
    detail::reject("irfft cannot give " + std::to_string(shape[last]) + " samples; state the length");
  detail::check_shape(shape, "result");
  return shape;
}

Dims convolution_shape(const Dims& input, const Dims& kernel, const ConvolutionOptions& options) {
  const Dims taps = detail::full_kernel_shape(kernel, input, options.axes);
  const Dims axes = detail::resolve_axes(options.axes, input.size());
  Dims shape = input;
  for (int axis = 0; axis < input.size(); ++axis) {
    if (axes.contains(axis)) continue;
    if (input[axis] != taps[axis] && input[axis] != 1 && taps[axis] != 1) {
      detail::reject("the input " + to_string(input) + " and the kernel " + to_string(taps) +
                     " do not broadcast along axis " + std::to_string(axis));
    }
    shape[axis] = std::max(input[axis], taps[axis]);
  }
  ConvolutionOptions centred = options;
  centred.origin = {};
  for (const auto& [axis, window] : detail::windows_of(input, taps, centred, false)) shape[axis] = window.outputs;
  detail::check_shape(shape, "result");
  return shape;
}

}  // namespace weft
