#include "topology/cores.hpp"

#include <algorithm>

namespace weft::topology {

Placement place_threads(const std::vector<Core>& cores, const std::vector<int>& gpu_numa_nodes, int cpu_workers) {
  // More than this many threads copying for one GPU gain nothing on its bus.
  constexpr int kMostStagers = 14;
  const auto gpus = static_cast<int>(gpu_numa_nodes.size());
  std::vector<Core> free = cores;
  const auto take_near = [&](int numa_node) {
    if (free.empty()) return cores.back();
    auto found =
        std::find_if(free.rbegin(), free.rend(), [&](const Core& core) { return core.numa_node == numa_node; });
    if (found == free.rend()) found = free.rbegin();
    const Core core = *found;
    free.erase(std::next(found).base());
    return core;
  };

  Placement placement;
  for (const int numa_node : gpu_numa_nodes) placement.drivers.push_back(take_near(numa_node));
  const auto left = static_cast<int>(free.size());
  const int reserved = cpu_workers >= 0 ? cpu_workers : std::max(left / 8, 1);
  placement.stagers.resize(gpus);
  for (int round = 0; gpus > 0 && round < std::min((left - reserved) / gpus, kMostStagers); ++round) {
    for (int gpu = 0; gpu < gpus; ++gpu) placement.stagers[gpu].push_back(take_near(gpu_numa_nodes[gpu]));
  }
  for (int gpu = 0; cpu_workers < 0 && gpu < gpus; ++gpu)
    std::ranges::copy(placement.stagers[gpu], std::back_inserter(placement.spare_workers));
  // With so few, staging is what a job waits for, and a driver or a worker that waits yields its core.
  constexpr std::size_t kFewStagers = 3;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    std::vector<Core>& stagers = placement.stagers[gpu];
    if (stagers.empty() || stagers.size() > kFewStagers) continue;
    stagers.push_back(placement.drivers[gpu]);
    if (cpu_workers < 0 && gpu < std::ssize(free)) stagers.push_back(free[gpu]);
  }
  // Workers beyond the free cores double up with the drivers.
  free.append_range(placement.drivers);
  const int workers = cpu_workers >= 0 ? cpu_workers : std::max(static_cast<int>(free.size()) - gpus, 1);
  placement.workers.assign(free.begin(), free.begin() + workers);
  return placement;
}

}  // namespace weft::topology
