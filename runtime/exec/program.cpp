#include "exec/program.hpp"

#include "cpu/backend.hpp"
#include "cpu/fftw_plan.hpp"
#include "cuda/device.hpp"
#include "exec/cache_folder.hpp"

namespace weft::exec {
namespace {

void with_stored_wisdom(const std::function<void()>& plan) {
  const CacheFolder folder("fftw");
  cpu::load_wisdom(folder.file("wisdom"));
  plan();
  cpu::save_wisdom(folder.file("wisdom"));
}

std::unique_ptr<Backend> make_backend(const plan::Device& device, double seconds, bool is_resident) {
  constexpr double kWorthMeasuringFftw = 20e-3;
  constexpr double kWorthMeasuringCufft = 150e-6;
  if (!device.is_gpu())
    return cpu::make_backend(device.vector_bytes, seconds > kWorthMeasuringFftw ? with_stored_wisdom : nullptr);
  // With transfers about, the kernels' last few per cent do not show. A budget has no room for the measurement.
  return cuda::make_backend(device.gpu, device.shared_memory,
                            is_resident && !device.has_budget && seconds > kWorthMeasuringCufft);
}

}  // namespace

Program::Program(plan::Graph planned, const Context& context, double seconds)
    : graph(std::move(planned)),
      backends(context.machine().size()),
      routines(graph.ops.size()),
      work_seconds(graph.work_seconds()) {
  const std::vector<plan::Device>& devices = context.machine().devices;
  // One task for each axis at most.
  const bool is_resident = graph.ops.size() <= 3 && !graph.has_transfers();
  if (graph.is_serial && graph.has_transfers()) {
    const auto current = cuda::make_current(devices[graph.ops.front().device].gpu);
    stream = cuda::make_stream();
  }
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    const plan::Op& op = graph.ops[index];
    const plan::Device& device = devices[op.device];
    if (op.kind == plan::Op::Kind::transfer) {
      streams_to_gpus = streams_to_gpus ||
                        (device.is_gpu() && op.source != context.machine().disk && !devices[op.source].is_gpu()) ||
                        (devices[op.source].is_gpu() && op.device != context.machine().disk && !device.is_gpu());
    } else if (op.kind == plan::Op::Kind::task) {
      std::unique_ptr<Backend>& backend = backends[op.device];
      if (!backend) backend = make_backend(device, seconds, is_resident);
      routines[index] = backend->prepare(op.steps);
      graph.needs[op.device].work = round_up(backend->work_bytes(), plan::kAlignment);
    }
  }
}

bool Program::checks_on(int device) const {
  const auto checks = [](const Step& step) {
    return std::holds_alternative<Sweep>(step) && std::get<Sweep>(step).check_finite;
  };
  return std::ranges::any_of(
      graph.ops, [&](const plan::Op& op) { return op.device == device && std::ranges::any_of(op.steps, checks); });
}

}  // namespace weft::exec
