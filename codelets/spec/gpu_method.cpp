#include "spec/gpu_method.hpp"

namespace weft {

GpuMethod choose_gpu_method(std::span<const Step> steps, Index shared_limit) {
  if (!std::holds_alternative<Sweep>(steps.front())) return {};
  if (auto tiles = find_tiles(steps, shared_limit)) return {3, std::nullopt, std::nullopt, tiles};
  GpuMethod method{1, find_direct_call(steps), OnChipSequence()};
  if (method.direct) method.steps = method.direct->sweeps;
  for (const Step& step : steps.first(method.steps)) {
    if (!append_on_chip(std::get<Sweep>(step), shared_limit, *method.on_chip))
      return {method.steps, method.direct, std::nullopt};
  }
  if (const std::optional<Epilogue> epilogue = find_epilogue(steps)) {
    method.on_chip->parts.back().epilogue = epilogue;
    method.on_chip->parts.back().sweep.out = epilogue->out;
    ++method.steps;
  }
  // cuFFT cannot win where it needs many launches, or another pass to spare its input.
  if (method.direct &&
      (method.direct->sweep.transform == Transform::real_inverse || !method.direct->loops.extent.empty())) {
    method.direct.reset();
  }
  return method;
}

}  // namespace weft
