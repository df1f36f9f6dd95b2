#include "api/binder.hpp"

#include "api/copying.hpp"

namespace weft::detail {
namespace {

plan::Machine confined(plan::Machine machine, const Confinement& confinement) {
  for (int index = 0; index < machine.size(); ++index) {
    plan::Device& device = machine.devices[index];
    if (!(device.is_gpu() ? confinement.gpus : confinement.cores) ||
        (confinement.device >= 0 && index != confinement.device))
      device.workers = 0;
  }
  return machine;
}

}  // namespace

plan::Field Binder::add(const Input& array, const std::string& role, Bound::Kind kind) {
  arrays_.push_back({kind, role, held_here(array)});
  return buffers_.add(array, role, runtime_.dry);
}

plan::Field Binder::constant(const Input& array, const std::string& role) {
  return add(array, role, Bound::Kind::constant);
}
plan::Field Binder::input(const Input& array, const std::string& role) { return add(array, role, Bound::Kind::input); }
plan::Field Binder::output(const Input& array, const std::string& role) {
  return add(array, role, Bound::Kind::output);
}

plan::Field Binder::kernel(const Input& given, const Input& taps, const std::vector<plan::WindowedAxis>& windows,
                           bool correlate) {
  plan::Field field = constant(taps, "kernel");
  arrays_.back().array = given;
  for (const auto& [axis, window] : windows) {
    if (correlate) field = reversed(field, axis);
    has_idle_taps_ = has_idle_taps_ || window.taps > window.inputs;
  }
  return field;
}

Plan Binder::make(const plan::Problem& problem, PlanArrays state, const Confinement& confinement) {
  if (std::ranges::all_of(confined(runtime_.context->machine(), confinement).devices,
                          [](const plan::Device& device) { return device.workers == 0; })) {
    throw Error(ErrorCode::no_device, std::string("the pipeline's codelets ") +
                                          (confinement.cores  ? "run only on cores, but the runtime has no CPU worker"
                                           : confinement.gpus ? "run only on GPUs, but the runtime has none"
                                                              : "have no kind of device in common"));
  }
  const bool has_files = std::ranges::any_of(arrays_, [](const Bound& bound) {
    return !bound.array.pieces.empty() && bound.array.pieces.front().view.location == Location::file();
  });
  const auto planner = [&](plan::Machine machine) {
    // The caller of a job in memory does not expect it to use the disk.
    if (!has_files) machine.devices[machine.disk].memory = 0;
    return plan::make_blueprint(problem, confined(machine, confinement), runtime_.on_all_devices);
  };
  state.arrays = arrays_;
  state.has_idle_taps = has_idle_taps_;
  const auto made =
      std::make_shared<PlanState>(std::move(state), runtime_.context, planner, runtime_.dry, confinement.siblings);
  if (!runtime_.dry) set_up(*made, arrays_);
  return Plan(made);
}

}  // namespace weft::detail
