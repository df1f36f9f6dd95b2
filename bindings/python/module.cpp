// The runtime and its plans, for Python. Nothing here holds the GIL while it waits or computes.
#include "module.hpp"

namespace weft::python {
namespace {

using Views = std::vector<const HeldView*>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

/// A longer run is submitted and watched, so that Ctrl-C can cancel it.
constexpr double kUnwatchedSeconds = 0.05;

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    PyErr_SetString(code == ErrorCode::invalid_argument || code == ErrorCode::not_finite      ? PyExc_ValueError
                    : code == ErrorCode::budget_too_small || code == ErrorCode::out_of_memory ? PyExc_MemoryError
                                                                                              : PyExc_RuntimeError,
                    error.what());
  }
}

std::optional<CudaStream> stream_of(const HeldView& array, std::uintptr_t handle) {
  if (array.view.location == Location::host()) return std::nullopt;
  return CudaStream{array.view.location.number, reinterpret_cast<void*>(handle)};  // NOLINT(performance-no-int-to-ptr)
}

template <class Argument>
std::vector<Argument> arguments_of(const Views& views) {
  std::vector<Argument> arguments;
  arguments.reserve(views.size());
  for (const HeldView* held : views) arguments.emplace_back(held->view);
  return arguments;
}

void run_watched(const Plan& plan, const Views& inputs, const Views& outputs) {
  Job job = plan.submit_on(arguments_of<Input>(inputs), arguments_of<Output>(outputs));
  while (!job.wait_for(kUnwatchedSeconds)) {
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() == 0) continue;
    job.cancel();
    throw nb::python_error();
  }
  job.wait();
}

void bind_plan(nb::module_& module) {
  nb::class_<Plan>(module, "Plan")
      .def_prop_ro("is_long", [](const Plan& plan) { return plan.predicted_seconds() > kUnwatchedSeconds; })
      .def("describe", &Plan::describe)
      .def(
          "run",
          [](const Plan& plan, const Views& inputs, const Views& outputs, std::uintptr_t stream) {
            plan.run_on(arguments_of<Input>(inputs), arguments_of<Output>(outputs), stream_of(*inputs.at(0), stream));
          },
          Unlocked(), "On the first input's stream.")
      .def("run_watched", run_watched, Unlocked(), "The work on the arrays' streams must be done.")
      .def(
          "set_kernel",
          [](const Plan& plan, const HeldView& kernel, std::uintptr_t stream) {
            plan.set_kernel(kernel.view, stream_of(kernel, stream));
          },
          Unlocked());
}

void bind_runtime(nb::module_& module) {
  using namespace nb::literals;
  using Text = const std::string&;
  using Held = const HeldView&;
  nb::class_<Runtime>(module, "Runtime")
      .def(
          "__init__",
          [](Runtime* self, const std::optional<std::vector<int>>& gpus, std::optional<int> cpus, Index gpu_memory,
             Index host_memory) {
            const nb::gil_scoped_release unlocked;
            new (self) Runtime({gpus, cpus, gpu_memory, host_memory});
          },
          "gpus"_a = nb::none(), "cpus"_a = nb::none(), "gpu_memory"_a = 0, "host_memory"_a = 0)
      .def(
          "held_share",
          [](const Runtime& runtime) {
            double share = 0;
            for (const DeviceInfo& device : runtime.info().devices)
              share = std::max(share, static_cast<double>(device.held) /
                                          static_cast<double>(device.held + std::max<Index>(device.available, 1)));
            return share;
          },
          Unlocked(), "Of its budget, on the device where its plans hold the most.")
      .def(
          "plan_fft",
          [](const Runtime& runtime, Held in, Held out, Text kind, const Dims& axes, Text norm) {
            return runtime.plan_fft(fft_kind(kind), in.view, out.view, {axes, norm_named(norm)});
          },
          Unlocked())
      .def(
          "plan_convolution",
          [](const Runtime& runtime, Held in, Held out, Held kernel, bool correlate, Text mode, Text boundary,
             const Dims& axes) {
            const ConvolutionOptions options = convolution_options(mode, boundary, axes);
            return correlate ? runtime.plan_correlation(in.view, kernel.view, out.view, options)
                             : runtime.plan_convolution(in.view, kernel.view, out.view, options);
          },
          Unlocked())
      .def(
          "plan_pipeline",
          [](const Runtime& runtime, Held in, Held out, const Pipeline& pipeline) {
            return runtime.plan(pipeline, in.view, out.view);
          },
          Unlocked())
      .def(
          "plan_deconvolution",
          [](const Runtime& runtime, Held in, Held out, Held psf, Index iterations, Text boundary, const Dims& axes) {
            return runtime.plan_deconvolution(in.view, psf.view, out.view,
                                              {iterations, boundary_named(boundary), axes});
          },
          Unlocked())
      .def(
          "plan_match",
          [](const Runtime& runtime, Held in, Held templates, Held score, Held best, Held mean, Held variance,
             bool normalize) {
            return runtime.plan_match(in.view, templates.view, {score.view, best.view, mean.view, variance.view},
                                      {normalize});
          },
          Unlocked());
}

}  // namespace
}  // namespace weft::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param,readability-identifier-naming)
  using namespace weft::python;
  // Plans that a program keeps in its globals are still alive when the interpreter ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_view(module);
  bind_pipeline(module);
  bind_plan(module);
  bind_runtime(module);
  module.def("version", weft::version);
  module.def("gpu_count", weft::gpu_count, "The GPUs that this process can see.");
  module.def("fft_shape",
             [](const std::string& kind, const weft::Dims& shape, const weft::Dims& axes, weft::Index real_length) {
               return weft::fft_shape(fft_kind(kind), shape, axes, real_length);
             });
  module.def("convolution_shape",
             [](const weft::Dims& input, const weft::Dims& kernel, const std::string& mode, const weft::Dims& axes) {
               return weft::convolution_shape(input, kernel, convolution_options(mode, "zero", axes));
             });
}
