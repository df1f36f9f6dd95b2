#include "cuda/check.hpp"
#include "cuda/copy_kernels.hpp"
#include "cuda/elementwise.hpp"
#include "cuda/routines.hpp"

namespace weft::cuda {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(int gpu, Index shared_limit, bool measure)
      : gpu_(gpu), shared_limit_(shared_limit), measure_(measure), resources_(gpu) {}

  Routine prepare(const std::vector<Step>& steps) override {
    const auto current = make_current(gpu_);
    std::vector<Routine> parts;
    for (std::span<const Step> rest = steps; !rest.empty();) {
      const GpuMethod method = choose_gpu_method(rest, shared_limit_);
      parts.push_back(routine_for(rest.first(method.steps), method));
      rest = rest.subspan(method.steps);
    }
    return in_sequence(std::move(parts));
  }

  [[nodiscard]] Index work_bytes() const override { return resources_.work_bytes(); }
  [[nodiscard]] Index held_bytes() const override { return resources_.held_bytes(); }

 private:
  Routine routine_for(std::span<const Step> steps, const GpuMethod& method) {
    if (const auto* move = std::get_if<Copy>(&steps.front())) {
      return [move = *move](const Bindings& bindings) { copy(move, bindings); };
    }
    if (const auto* map = std::get_if<Map>(&steps.front())) {
      return [call = ops::MapCall(*map, [&](Index modulus) { return resources_.roots(modulus); })](
                 const Bindings& bindings) { enqueue(call.bound(bindings), bindings.stream); };
    }
    if (const auto* reduce = std::get_if<Reduce>(&steps.front())) {
      return
          [reduce = *reduce](const Bindings& bindings) { enqueue(ops::ReduceCall(reduce, bindings), bindings.stream); };
    }
    if (const auto* call = std::get_if<Call>(&steps.front())) {
      return [call = *call](const Bindings& bindings) {
        call.functions->gpu(call, bindings);
        check(cudaGetLastError(), "run the caller's codelet");
      };
    }
    if (method.tiles) return tile_routine(*method.tiles, resources_);
    const bool contested = measure_ && method.direct && method.on_chip;
    if (contested ? !cufft_is_faster(steps, gpu_, shared_limit_) : method.prefers_on_chip()) {
      return on_chip_routine(*method.on_chip, shared_limit_, resources_);
    }
    if (method.direct) return direct_routine(*method.direct, resources_);
    return gathered_routine(merge_batch(std::get<Sweep>(steps.front())), resources_);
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
