#include "cuda/line_kernels.hpp"
#include "cuda/routines.hpp"
#include "spec/gpu_method.hpp"

namespace weft::cuda {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(int gpu, Index shared_limit) : gpu_(gpu), shared_limit_(shared_limit), resources_(gpu) {}

  Routine prepare(const std::vector<Step>& steps) override {
    const auto current = make_current(gpu_);
    std::vector<Routine> parts;
    for (std::span<const Step> rest = steps; !rest.empty();) {
      const GpuMethod method = choose_gpu_method(rest, shared_limit_);
      parts.push_back(routine_for(rest.front(), method));
      rest = rest.subspan(method.steps());
    }
    return in_sequence(std::move(parts));
  }

  [[nodiscard]] Index work_bytes() const override { return resources_.work_bytes(); }
  [[nodiscard]] Index held_bytes() const override { return resources_.held_bytes(); }

 private:
  Routine routine_for(const Step& step, const GpuMethod& method) {
    if (const auto* move = std::get_if<Copy>(&step)) {
      return [move = *move](const Bindings& bindings) { copy(move.shape, bindings.address(move.from), bindings.address(move.to), bindings.stream); };
    }
    const auto& sweep = std::get<Sweep>(step);
    if (method.direct) return direct_routine(sweep, *method.direct, resources_);
    if (method.on_chip) return on_chip_routine(merge_batch(sweep), *method.on_chip, shared_limit_, resources_);
    return gathered_routine(merge_batch(sweep), resources_);
  }

  int gpu_;
  Index shared_limit_;
  Resources resources_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int gpu, Index shared_limit) {
  return std::make_unique<GpuBackend>(gpu, shared_limit);
}

}  // namespace weft::cuda
