// Describes the devices of a running StarPU as the planner wants them.
#pragma once

#include "cuda/device.hpp"
#include "plan/machine.hpp"
#include "starpu/submission.hpp"
#include "topology/cores.hpp"

namespace weft::topology {

/// `sites[i]` is where `machine.devices[i]` runs. `memory` is each device's whole memory.
struct Inventory {
  plan::Machine machine;
  std::vector<starpu::Site> sites;
  starpu::Site all_cores;  ///< the host's site with its spare workers
};

/// Between a GPU and the two kinds of host memory.
struct HostLinks {
  plan::Link pinned;
  plan::Link pageable;
};

/// The host with at most `cpu_workers` workers (all if negative), any other NUMA nodes that StarPU keeps apart, and
/// `gpus` in their order. The last `spare_workers` of StarPU's CPU workers are spare.
Inventory survey_devices(const Host& host, const std::vector<int>& gpus, int cpu_workers, int spare_workers,
                         const std::function<HostLinks(int gpu)>& links_of);

plan::Device describe_gpu(int gpu, const cuda::GpuFacts& facts, const HostLinks& host, plan::Link peers);

/// The GPUs that StarPU drives.
std::vector<int> running_gpus();

}  // namespace weft::topology
