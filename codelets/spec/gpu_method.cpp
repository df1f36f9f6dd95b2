#include "spec/gpu_method.hpp"

namespace weft {

GpuMethod choose_gpu_method(std::span<const Step> steps, Index shared_limit) {
  const auto launch_for = [&](const Step& step) { return on_chip_launch(merge_batch(std::get<Sweep>(step)), shared_limit); };
  if (std::holds_alternative<Copy>(steps.front())) return {};
  std::optional<DirectCall> direct = find_direct_call(steps);
  if (!direct) return {std::nullopt, launch_for(steps.front())};

  // cuFFT would need another pass to scale or to spare its input, or many launches.
  const bool to_real = std::get<Sweep>(steps.front()).transform == Transform::real_inverse;
  const auto replaced = steps.first(direct->sweeps);
  const bool awkward = std::getenv("K_FUSE") != nullptr || //KNOB
 to_real || direct->scale != 1 || !direct->loops.extent.empty();
  if (awkward && std::all_of(replaced.begin(), replaced.end(), [&](const Step& step) { return launch_for(step).has_value(); })) return {std::nullopt, launch_for(steps.front())};
  return {std::move(direct), std::nullopt};
}

}  // namespace weft
