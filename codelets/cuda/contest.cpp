#include <chrono>

#include "cuda/routines.hpp"
#include "spec/box.hpp"

namespace weft::cuda {
namespace {

double best_seconds(const Routine& routine, const Bindings& bindings) {
  std::chrono::duration<double> best(1e9);
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    routine(bindings);
    synchronize(nullptr);
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

}  // namespace

bool cufft_is_faster(std::span<const Step> steps, int gpu, Index shared_limit) {
  // The same sweeps on stand-in arrays: one, if that is as good as two.
  std::vector<Step> trial(steps.begin(), steps.end());
  const Sweep first = std::get<Sweep>(trial.front());
  const Index in_bytes =
      reach_of(first, samples_in(first), first.load.stride, &LineOrigin::in) * width_of(first.in.type);
  const Index out_bytes =
      reach_of(first, samples_out(first), first.store.stride, &LineOrigin::out) * width_of(first.out.type);
  const Index out_offset = in_bytes == out_bytes ? 0 : round_up(in_bytes, 256);
  for (Step& step : trial) {
    auto& sweep = std::get<Sweep>(step);
    sweep.in = {kScratch, &step == &trial.front() ? 0 : out_offset, sweep.in.type};
    sweep.out = {kScratch, out_offset, sweep.out.type};
  }

  Resources resources(gpu);
  const GpuMethod method = choose_gpu_method(trial, shared_limit);
  const Routine fused = on_chip_routine(method.on_chip.value(), shared_limit, resources);
  const Routine direct = direct_routine(method.direct.value(), resources);
  const Index work_offset = round_up(out_offset + out_bytes, 256);
  // Other programs may be counting on the GPU's memory, so most of it is left alone.
  if (work_offset + resources.work_bytes() > free_memory(gpu) / 2) return true;
  const auto memory = allocate(gpu, work_offset + resources.work_bytes());
  const Bindings bindings{{}, memory.get(), memory.get() + work_offset};
  return best_seconds(direct, bindings) < best_seconds(fused, bindings);
}

}  // namespace weft::cuda
