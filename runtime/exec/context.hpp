// One runtime's devices, and its account of their memory.
#pragma once

#include <atomic>
#include <filesystem>

#include "exec/engine.hpp"
#include "weft/ranks.hpp"

namespace weft::exec {

class Workspace;

/// The budgets limit what a runtime's plans and arrays hold together; 0 is whatever is free.
struct Limits {
  Index gpu_budget = 0;  ///< on each device with its own memory
  Index host_budget = 0;
  bool fused_kernels = true;
  std::filesystem::path scratch_folder;
};

class Context : public std::enable_shared_from_this<Context> {
 public:
  /// `ranks` is null for a runtime that works alone.
  Context(const std::vector<int>& gpus, int cpu_workers, const Limits& limits, std::shared_ptr<Ranks> ranks);

  /// A machine that exists only for planning.
  Context(plan::Machine machine, const Limits& limits);

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const plan::Machine& machine() const { return inventory_.machine; }
  [[nodiscard]] const starpu::Site& site(int device) const { return inventory_.sites[device]; }
  [[nodiscard]] const starpu::Site& all_cores() const { return inventory_.all_cores; }
  [[nodiscard]] Ranks* ranks() const { return ranks_.get(); }
  [[nodiscard]] bool is_real() const { return engine_ != nullptr; }
  [[nodiscard]] bool has_gpus() const { return is_real() && machine().devices[machine().memories() - 1].is_gpu(); }

  /// What may still be allocated on a device.
  /// A GPU's free memory counts as divided among `gpu_users`.
  [[nodiscard]] Index available(int device, int gpu_users = 1) const;
  [[nodiscard]] Index held(int device) const { return held_[device]; }

  /// Counts `bytes` against the device's budget until the result is destroyed.
  std::shared_ptr<void> charge(int device, Index bytes);

  /// Memory that is counted likewise. `pinned` concerns the host alone. On the disk it is an io::Store.
  std::shared_ptr<std::byte> allocate(int device, Index bytes, bool pinned);

  /// Held while a plan is made, so that two cannot both count on the same memory.
  std::mutex planning;

  /// The workspace that large plans share.
  std::weak_ptr<Workspace> shared_workspace;

 private:
  void apply(const Limits& limits);

  std::shared_ptr<Engine> engine_;
  std::shared_ptr<Ranks> ranks_;  ///< ends before StarPU does
  topology::Inventory inventory_;
  std::vector<std::atomic<Index>> held_;
  std::filesystem::path scratch_folder_;
};

}  // namespace weft::exec
