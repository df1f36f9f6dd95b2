#include "cuda/line_kernels.hpp"
#include "cuda/routines.hpp"
#include "spec/gpu_method.hpp"

namespace weft::cuda {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(int gpu, Index shared_limit, bool measure)
      : gpu_(gpu), shared_limit_(shared_limit), measure_(measure), resources_(gpu) {}

  Routine prepare(const std::vector<Step>& steps) override {
    const auto current = make_current(gpu_);
    std::vector<Routine> parts;
    std::size_t undecided = steps.size();
    for (std::span<const Step> rest = steps; !rest.empty();) {
      GpuMethod method = choose_gpu_method(rest, shared_limit_);
      // Once the fused kernel has won a run of sweeps, the rest of that run is its too.
      if (measure_ && method.rival && rest.size() <= undecided) {
        undecided = rest.size() - method.rival->sweeps;
        if (cufft_is_faster(rest.first(method.rival->sweeps), gpu_, shared_limit_)) method.direct = method.rival;
      }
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
      return [move = *move](const Bindings& bindings) { copy(move, bindings); };
    }
    const auto& sweep = std::get<Sweep>(step);
    if (method.direct) return direct_routine(*method.direct, resources_);
    if (method.on_chip) return on_chip_routine(merge_batch(sweep), *method.on_chip, shared_limit_, resources_);
    return gathered_routine(merge_batch(sweep), resources_);
  }

  int gpu_;
  Index shared_limit_;
  bool measure_;
  Resources resources_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int gpu, Index shared_limit, bool measure) {
  return std::make_unique<GpuBackend>(gpu, shared_limit, measure);
}

}  // namespace weft::cuda
