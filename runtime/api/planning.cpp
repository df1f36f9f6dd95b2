// A runtime's plans.
#include "api/arguments.hpp"
#include "api/copying.hpp"
#include "api/meanings.hpp"
#include "api/plan_state.hpp"
#include "api/runtime_state.hpp"

namespace weft {
namespace {

using detail::reject;
using detail::RuntimeState;

void check_arrays(const Input& in, const Output& out) {
  detail::check_layout(in, "input");
  detail::check_output_layout(out);
}

/// Gives the problem its input and output, plans it, and makes its filters. `kernel` has no pieces for a transform.
template <class Problem>
Plan make_plan(const RuntimeState& runtime, Problem problem, detail::UserBuffers& buffers, const Input& in,
               const Output& out, int line_axis, const Input& kernel) {
  problem.in = buffers.add(in, "input", runtime.dry);
  problem.out = buffers.add(out, "output", runtime.dry);
  problem.aliasing = detail::aliasing_of(in, out, line_axis);
  if (!kernel.pieces.empty() && problem.aliasing != plan::Aliasing::none)
    problem.aliasing = plan::Aliasing::overlapping;
  const auto planner = [&](const plan::Machine& machine) {
    return plan::make_blueprint(problem, machine, runtime.on_all_devices);
  };
  const auto state = std::make_shared<detail::PlanState>(runtime.context, planner, runtime.dry);
  state->in = in;
  state->out = out;
  state->aliasing = problem.aliasing;
  state->kernel_pieces = kernel.pieces.size();
  state->line_axis = line_axis;
  if (!runtime.dry) {
    std::vector<std::byte*> addresses;
    detail::append_addresses(kernel, kernel, addresses);
    detail::wait_for_default_streams(kernel);
    if (!state->executable.set_up(addresses))
      detail::report_non_finite(kernel, "kernel", precision_of(out.type()), *runtime.context);
  }
  return Plan(state);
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
  plan::ConvolutionProblem problem;
  detail::UserBuffers buffers(*runtime.context);
  problem.axes = detail::windows_of(in.shape, kernel.shape, options, correlate);
  problem.kernel = buffers.add(kernel, "kernel", runtime.dry);
  problem.conjugate_kernel = correlate;
  bool overhangs = false;
  for (const auto& [axis, window] : problem.axes) {
    if (correlate) problem.kernel = reversed(problem.kernel, axis);
    overhangs = overhangs || window.taps > window.inputs;
  }
  // Taps that never meet the input are left out of the spectrum, and so of its check.
  if (overhangs && !runtime.dry)
    detail::name_non_finite(given_kernel, "kernel", precision_of(out.type()), *runtime.context);
  return make_plan(runtime, problem, buffers, in, out, -1, given_kernel);
}

/// The taps of a transformed kernel. The planner chooses its own frame, so a spectrum of any frame serves.
Array taps_of(const Runtime& runtime, const KernelSpectrum& kernel, const Input& in, const Output& out,
              const ConvolutionOptions& options, bool dry) {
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
  if (!dry) inverse.run();
  View cropped = taps.view();
  cropped.shape = kernel.kernel_shape;
  return {cropped, std::make_shared<Array>(taps)};
}

}  // namespace

Plan Runtime::plan_fft(FftKind kind, const Input& in, const Output& out, const FftOptions& options) const {
  check_arrays(in, out);
  const plan::TransformProblem problem = detail::transform_problem(kind, in, out, options);
  const int line_axis = kind == FftKind::rfft || kind == FftKind::irfft ? static_cast<int>(problem.axes.back()) : -1;
  detail::UserBuffers buffers(*state_->context);
  return make_plan(*state_, problem, buffers, in, out, line_axis, {});
}

Plan Runtime::plan_convolution(const Input& in, const Input& kernel, const Output& out,
                               const ConvolutionOptions& options) const {
  return plan_filter(*state_, in, kernel, out, options, false);
}

Plan Runtime::plan_correlation(const Input& in, const Input& kernel, const Output& out,
                               const ConvolutionOptions& options) const {
  return plan_filter(*state_, in, kernel, out, options, true);
}

Plan Runtime::plan_convolution(const Input& in, const KernelSpectrum& kernel, const Output& out,
                               const ConvolutionOptions& options) const {
  return plan_convolution(in, taps_of(*this, kernel, in, out, options, state_->dry), out, options);
}

Plan Runtime::plan_correlation(const Input& in, const KernelSpectrum& kernel, const Output& out,
                               const ConvolutionOptions& options) const {
  return plan_correlation(in, taps_of(*this, kernel, in, out, options, state_->dry), out, options);
}

}  // namespace weft
