#include "exec/program.hpp"

#include "cpu/backend.hpp"
#include "cuda/device.hpp"

namespace weft::exec {

Program::Program(plan::Graph planned, const Context& context, bool measure)
    : graph(std::move(planned)), backends(context.machine().size()), routines(graph.ops.size()) {
  const std::vector<plan::Device>& devices = context.machine().devices;
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    const plan::Op& op = graph.ops[index];
    const plan::Device& device = devices[op.device];
    if (op.kind == plan::Op::Kind::transfer) {
      is_serial = false;
      streams_to_gpus = streams_to_gpus || device.is_gpu() != devices[op.source].is_gpu();
    } else if (op.kind == plan::Op::Kind::task) {
      std::unique_ptr<Backend>& backend = backends[op.device];
      if (!backend) backend = device.is_gpu() ? cuda::make_backend(device.gpu, device.shared_memory) : cpu::make_backend(measure);
      routines[index] = backend->prepare(op.steps);
      graph.needs[op.device].work = round_up(backend->work_bytes(), plan::kAlignment);
      is_serial = is_serial && op.device == graph.ops.front().device && (device.workers == 1 || index == 0);
    }
  }
}

}  // namespace weft::exec
