#include "planner/machines.hpp"

#include <numeric>
#include <utility>

namespace weft::test {

plan::Machine invented_machine(int gpus, Index memory, int cpu_workers) {
  plan::Machine machine;
  machine.devices.push_back(
      {"cpu", -1, cpu_workers, Index{1} << 42, false, 4e10, 2e10, 1e11, 2e10, 1 << 21, 0, {}, {}, {}});
  for (int gpu = 0; gpu < gpus; ++gpu) {
    machine.devices.push_back({"gpu " + std::to_string(gpu),
                               gpu,
                               1,
                               memory,
                               true,
                               3e13,
                               1.5e13,
                               3e12,
                               3e12,
                               0,
                               227 << 10,
                               {45e9, 50e9, 30e9},
                               {35e9, 35e9, 22e9},
                               {400e9, 400e9, 400e9}});
  }
  return machine;
}

plan::Field UserArrays::add(const Dims& shape, DType type, const std::vector<int>& devices, int axis, Random* random) {
  plan::Field field{shape, type, {}, true};
  const Index count = std::ssize(devices);
  for (Index slab = 0; slab < count; ++slab) {
    Box box = whole(shape);
    box.start[axis] = shape[axis] * slab / count;
    box.extent[axis] = shape[axis] * (slab + 1) / count - box.start[axis];
    if (box.extent[axis] == 0) continue;
    const Storage storage =
        random != nullptr ? Storage::random(box.extent, type, *random) : Storage::packed(box.extent, type);
    field.fragments.push_back(
        {box, devices[slab], {first_buffer + static_cast<int>(buffers.size()), storage.first, type}, storage.strides});
    buffers.push_back({storage, box.start});
  }
  return field;
}

std::vector<int> first_gpus(int count) {
  std::vector<int> devices(count);
  std::ranges::iota(devices, 1);
  return devices;
}

plan::Blueprint plan_scenario(const Scenario& job, const plan::Field& in, const plan::Field& kernel,
                              const plan::Field& out, const plan::Machine& machine, bool on_all_devices) {
  const bool in_place = in.fragments.front().at.buffer == out.fragments.front().at.buffer;
  const auto plan = [&](const auto& problem) {
    std::optional<plan::Blueprint> blueprint = plan::make_blueprint(problem, machine, on_all_devices);
    if (!blueprint)
      plan::refuse(machine, [&](const plan::Machine& larger) {
        return plan::make_blueprint(problem, larger, on_all_devices).has_value();
      });
    return *blueprint;
  };
  if (!job.convolves()) {
    constexpr std::array kTransforms{Transform::forward, Transform::inverse, Transform::real_forward,
                                     Transform::real_inverse};
    return plan(plan::TransformProblem{in, out, job.axes, kTransforms.at(std::to_underlying(job.kind)),
                                       static_cast<double>(job.scale()),
                                       in_place ? plan::Aliasing::same_lines : plan::Aliasing::none});
  }
  plan::ConvolutionProblem problem{in,
                                   kernel,
                                   out,
                                   {},
                                   job.kind == Scenario::Kind::correlate,
                                   in_place ? plan::Aliasing::overlapping : plan::Aliasing::none};
  for (int position = 0; position < job.axes.size(); ++position) {
    const auto axis = static_cast<int>(job.axes[position]);
    problem.axes.push_back({axis,
                            {in.shape[axis], kernel.shape[axis], job.offsets[position], out.shape[axis],
                             job.mode == 2 ? Boundary::zero : job.boundary}});
    if (problem.conjugate_kernel) problem.kernel = reversed(problem.kernel, axis);
  }
  return plan(problem);
}

}  // namespace weft::test
