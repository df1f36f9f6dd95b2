// The cores that this process may use, and which threads go on them.
#pragma once

#include <string>
#include <vector>

#include "weft/dims.hpp"

namespace weft::topology {

/// One hardware thread of a core.
struct Core {
  unsigned logical = 0;  ///< hwloc's number, which StarPU uses
  unsigned os = 0;       ///< the kernel's
  int numa_node = 0;
};

struct Host {
  std::string processor;
  int packages = 1;
  int numa_nodes = 1;
  int threads = 1;  ///< of the hardware, within the process's control group
  Index memory = 0;
  Index cache_per_core = 0;  ///< its second level, and part of its share of the third
  std::vector<Core> cores;   ///< within the calling thread's affinity mask, and no more than its quota of time
};

Host survey_host();

/// The NUMA node nearest a PCI device, counted as in Core.
int numa_node_of(const std::string& pci_address);

struct Placement {
  std::vector<Core> drivers;               ///< StarPU's thread for each GPU
  std::vector<std::vector<Core>> stagers;  ///< for each GPU; empty if no core is left for it
  std::vector<Core> workers;               ///< StarPU's CPU workers
  std::vector<Core> spare_workers;         ///< more of them, on staging cores, for jobs that stage nothing
};

/// Gives each GPU a driver and staging threads on its own NUMA node. A negative `cpu_workers` takes what they leave,
/// and adds the spare workers. Where there are few staging threads, more share the cores of the driver and of such a
/// worker.
Placement place_threads(const std::vector<Core>& cores, const std::vector<int>& gpu_numa_nodes, int cpu_workers);

}  // namespace weft::topology
