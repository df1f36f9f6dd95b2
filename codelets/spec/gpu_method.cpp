#include "spec/gpu_method.hpp"

namespace weft {

GpuMethod choose_gpu_method(std::span<const Step> steps, Index shared_limit) {
  const auto launch_for = [&](const Step& step) {
    return on_chip_launch(merge_batch(std::get<Sweep>(step)), shared_limit);
  };
  if (std::holds_alternative<Copy>(steps.front())) return {};
  std::optional<DirectCall> direct = find_direct_call(steps);
  const auto replaced = steps.first(direct ? direct->sweeps : 1);
  if (!std::all_of(replaced.begin(), replaced.end(), [&](const Step& step) { return launch_for(step).has_value(); })) {
    return {std::move(direct), std::nullopt, std::nullopt};
  }
  // cuFFT cannot win where it needs many launches, or another pass to scale or to spare its input.
  if (direct && (direct->sweep.scale != 1 || direct->sweep.transform == Transform::real_inverse ||
                 !direct->loops.extent.empty())) {
    direct.reset();
  }
  return {std::nullopt, launch_for(steps.front()), std::move(direct)};
}

}  // namespace weft
