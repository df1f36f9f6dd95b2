// A runtime's plans for transforms and convolutions.
#include "api/binder.hpp"
#include "api/meanings.hpp"

namespace weft {
namespace {

using detail::reject;
using detail::RuntimeState;

void check_arrays(const Input& in, const Output& out) {
  detail::check_layout(in, "input");
  detail::check_output_layout(out);
}

Plan plan_filter(const RuntimeState& runtime, const Input& in, const Input& given_kernel, const Output& out,
                 const ConvolutionOptions& options, bool correlate) {
  check_arrays(in, out);
  detail::check_layout(given_kernel, "kernel");
  const Input kernel = detail::with_rank_of(given_kernel, in.shape, options.axes);
  detail::check_result_shape(out.shape, convolution_shape(in.shape, kernel.shape, options));
  if (!is_complex(out.type()) && (is_complex(in.type()) || is_complex(kernel.type()))) {
    reject(std::string("with a complex input or kernel the output must be complex, not ") + name_of(out.type()));
  }
  const Precision precision = precision_of(out.type());
  detail::Binder binder(runtime);
  plan::ConvolutionProblem problem{.axes = detail::windows_of(in.shape, kernel.shape, options, correlate),
                                   .conjugate_kernel = correlate};
  problem.kernel = binder.kernel(given_kernel, kernel, problem.axes, correlate);
  problem.in = binder.input(in, "input");
  problem.out = binder.output(out, "output");
  if (detail::aliasing_of(in, out, -1) != plan::Aliasing::none) problem.aliasing = plan::Aliasing::overlapping;
  return binder.make(problem, {.precision = precision, .aliasing = problem.aliasing, .takes_kernels = true});
}

/// It throws nothing, so that all ranks meet any fault together when it is planned.
Pipeline as_pipeline(FftKind kind, const Output& out, const FftOptions& options) {
  if (kind == FftKind::fft) return Pipeline().fft(options);
  if (kind == FftKind::ifft) return Pipeline().ifft(options);
  if (kind == FftKind::rfft) return Pipeline().rfft(options);
  const Index named = options.axes.empty() ? -1 : options.axes.back();
  const Index last = named < 0 ? named + out.shape.size() : named;
  return Pipeline().irfft(options, last >= 0 && last < out.shape.size() ? out.shape[last] : 0);
}

/// The taps of a transformed kernel. The planner chooses its own frame, so a spectrum of any frame serves.
Array taps_of(const Runtime& runtime, const KernelSpectrum& kernel, const Input& in, const Output& out,
              const ConvolutionOptions& options, const RuntimeState& state) {
  state.require_alone("a kernel's spectrum");
  check_arrays(in, out);
  detail::check_layout(kernel.values, "kernel's spectrum");
  const int rank = kernel.values.shape.size();
  const Dims axes = detail::resolve_axes(rank == in.shape.size() ? options.axes : Dims{}, rank);
  if (kernel.kernel_shape.size() != rank) reject("the kernel's shape and its spectrum differ in rank");
  if (!kernel.frame.empty() && kernel.frame.size() != axes.size())
    reject("the spectrum's frame needs one length for each axis");
  Dims padded = kernel.kernel_shape;
  for (int index = 0; index < kernel.frame.size(); ++index) {
    if (kernel.frame[index] < padded[axes[index]]) reject("the spectrum's frame is smaller than the kernel");
    padded[axes[index]] = kernel.frame[index];
  }
  const bool real = !is_complex(out.type());
  if (const Dims expected = fft_shape(real ? FftKind::rfft : FftKind::fft, padded, axes);
      expected != kernel.values.shape) {
    reject("the kernel's spectrum is " + to_string(kernel.values.shape) + ", but that of a frame of " +
           to_string(padded) + " is " + to_string(expected));
  }
  const Array taps = runtime.make_array(padded, out.type(), kernel.values.pieces.front().view.location);
  const Plan inverse = runtime.plan_fft(real ? FftKind::irfft : FftKind::ifft, kernel.values, taps, {axes});
  if (!state.dry) inverse.run();
  View cropped = taps.view();
  cropped.shape = kernel.kernel_shape;
  return {cropped, std::make_shared<Array>(taps)};
}

}  // namespace

Plan Runtime::plan_fft(FftKind kind, const Input& in, const Output& out, const FftOptions& options) const {
  if (state_->has_ranks()) return plan(as_pipeline(kind, out, options), in, out);
  check_arrays(in, out);
  plan::TransformProblem problem = detail::transform_problem(kind, in, out, options);
  const int line_axis = kind == FftKind::rfft || kind == FftKind::irfft ? static_cast<int>(problem.axes.back()) : -1;
  detail::Binder binder(*state_);
  problem.in = binder.input(in, "input");
  problem.out = binder.output(out, "output");
  problem.aliasing = detail::aliasing_of(in, out, line_axis);
  return binder.make(problem, {precision_of(out.type()), problem.aliasing, line_axis, line_axis >= 0});
}

Plan Runtime::plan_convolution(const Input& in, const Input& kernel, const Output& out,
                               const ConvolutionOptions& options) const {
  if (state_->has_ranks()) return plan(Pipeline().convolve(kernel, options), in, out);
  return plan_filter(*state_, in, kernel, out, options, false);
}

Plan Runtime::plan_correlation(const Input& in, const Input& kernel, const Output& out,
                               const ConvolutionOptions& options) const {
  if (state_->has_ranks()) return plan(Pipeline().correlate(kernel, options), in, out);
  return plan_filter(*state_, in, kernel, out, options, true);
}

Plan Runtime::plan_convolution(const Input& in, const KernelSpectrum& kernel, const Output& out,
                               const ConvolutionOptions& options) const {
  return plan_convolution(in, taps_of(*this, kernel, in, out, options, *state_), out, options);
}

Plan Runtime::plan_correlation(const Input& in, const KernelSpectrum& kernel, const Output& out,
                               const ConvolutionOptions& options) const {
  return plan_correlation(in, taps_of(*this, kernel, in, out, options, *state_), out, options);
}

}  // namespace weft
