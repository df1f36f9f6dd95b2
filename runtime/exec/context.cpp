#include "exec/context.hpp"

#include "cuda/device.hpp"
#include "host/memory.hpp"
#include "topology/quotas.hpp"

namespace weft::exec {

Context::Context(const std::vector<int>& gpus, int cpu_workers, const Limits& limits, std::shared_ptr<Ranks> ranks)
    : engine_(Engine::acquire(gpus, cpu_workers)),
      ranks_(std::move(ranks)),
      inventory_(engine_->inventory(gpus, cpu_workers)),
      held_(machine().size() + 1) {
  apply(limits);
  if (!ranks_) return;
  ranks_->start();
  inventory_.machine.ranks = ranks_->count();
  inventory_.machine.rank = ranks_->own();
  inventory_.machine.sends_from_gpus = ranks_->reaches_gpus();
}

Context::Context(plan::Machine machine, const Limits& limits)
    : inventory_{std::move(machine), {}, {}}, held_(this->machine().size() + 1) {
  apply(limits);
}

void Context::apply(const Limits& limits) {
  for (int index = 0; index < machine().size(); ++index) {
    plan::Device& device = inventory_.machine.devices[index];
    const Index budget = index == plan::kHost ? limits.host_budget : limits.gpu_budget;
    if (!limits.fused_kernels) device.shared_memory = device.vector_bytes = 0;
    device.has_budget = budget > 0;
    if (device.has_budget) device.memory = std::min(device.memory, budget);
  }
  // The rates of a solid-state disk. Whether it has room is found when the space is taken.
  inventory_.machine.disk = machine().size();
  inventory_.machine.devices.push_back(
      {.name = "disk", .workers = 0, .memory = Index{1} << 60, .pinned = {1.5e9, 3e9, 1.2e9}});
  scratch_folder_ = limits.scratch_folder;
}

Index Context::available(int device, int gpu_users) const {
  const plan::Device& described = machine().devices[device];
  const Index unspent = described.memory - held_[device];
  if (!is_real() || device == machine().disk) return unspent;
  // The rest is for the files' cache, and for the caller.
  if (!described.is_gpu())
    return std::min(unspent,
                    topology::free_host_memory() / (described.has_budget ? 1 : 4) * (described.has_budget ? 1 : 3));
  // CUDA needs some for itself as it loads kernels.
  const Index free = cuda::free_memory(described.gpu);
  return std::min(unspent, (free - std::min<Index>(free / 8, Index{512} << 20)) / gpu_users);
}

std::shared_ptr<void> Context::charge(int device, Index bytes) {
  held_[device] += bytes;
  return {nullptr, [self = shared_from_this(), device, bytes](void*) { self->held_[device] -= bytes; }};
}

std::shared_ptr<std::byte> Context::allocate(int device, Index bytes, bool pinned) {
  if (bytes == 0) return nullptr;
  if (device == machine().disk) {
    const std::shared_ptr<io::Store> store = io::scratch_store(scratch_folder_, bytes);
    return {store, reinterpret_cast<std::byte*>(store.get())};
  }
  const int gpu = machine().devices[device].gpu;
  std::shared_ptr<std::byte> memory = gpu >= 0 ? cuda::allocate(gpu, bytes)
                                      : pinned ? host::allocate_pinned(bytes)
                                               : host::allocate(bytes);
  return {memory.get(), [memory, charged = charge(device, bytes)](std::byte*) {}};
}

}  // namespace weft::exec
