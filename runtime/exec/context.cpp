#include "exec/context.hpp"

#include "cuda/device.hpp"
#include "host/memory.hpp"

namespace weft::exec {

Context::Context(const std::vector<int>& gpus, int cpu_workers, Limits limits)
    : engine_(Engine::acquire(gpus, cpu_workers)),
      inventory_(engine_->inventory(gpus, cpu_workers)),
      held_(machine().size()) {
  apply(limits);
}

Context::Context(plan::Machine machine, Limits limits)
    : inventory_{std::move(machine), {}}, held_(this->machine().size()) {
  apply(limits);
}

void Context::apply(Limits limits) {
  for (int index = 0; index < machine().size(); ++index) {
    plan::Device& device = inventory_.machine.devices[index];
    const Index budget = index == plan::kHost ? limits.host_budget : limits.gpu_budget;
    if (!limits.fused_kernels) device.shared_memory = device.vector_bytes = 0;
    device.has_budget = budget > 0;
    if (device.has_budget) device.memory = std::min(device.memory, budget);
  }
}

Index Context::available(int device) const {
  const plan::Device& described = machine().devices[device];
  const Index unspent = described.memory - held_[device];
  if (!is_real()) return unspent;
  if (!described.is_gpu()) return std::min(unspent, topology::free_host_memory());
  // CUDA needs some for itself as it loads kernels.
  const Index free = cuda::free_memory(described.gpu);
  return std::min(unspent, free - std::min<Index>(free / 8, Index{512} << 20));
}

std::shared_ptr<void> Context::charge(int device, Index bytes) {
  held_[device] += bytes;
  return {nullptr, [self = shared_from_this(), device, bytes](void*) { self->held_[device] -= bytes; }};
}

std::shared_ptr<std::byte> Context::allocate(int device, Index bytes, bool pinned) {
  if (bytes == 0) return nullptr;
  const int gpu = machine().devices[device].gpu;
  std::shared_ptr<std::byte> memory = gpu >= 0 ? cuda::allocate(gpu, bytes)
                                      : pinned ? host::allocate_pinned(bytes)
                                               : host::allocate(bytes);
  return {memory.get(), [memory, charged = charge(device, bytes)](std::byte*) {}};
}

}  // namespace weft::exec
