#include "topology/cores.hpp"

#include <hwloc.h>

#include <fstream>
#include <limits>
#include <memory>

#include "topology/quotas.hpp"

namespace weft::topology {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Topology load_topology() {
  hwloc_topology_t raw = nullptr;
  const bool started = hwloc_topology_init(&raw) == 0;
  Topology topology(raw, hwloc_topology_destroy);
  if (!started || hwloc_topology_load(raw) != 0)
    throw Error(ErrorCode::device_failure, "hwloc cannot read the topology");
  return topology;
}

Index cache_share(hwloc_obj_t unit) {
  Index bytes = 0;
  for (hwloc_obj_t above = unit; above != nullptr; above = above->parent) {
    if (above->type != HWLOC_OBJ_L2CACHE && above->type != HWLOC_OBJ_L3CACHE) continue;
    // A virtual machine sees the whole of a third level that it shares with others.
    const auto share = static_cast<Index>(above->attr->cache.size) / hwloc_bitmap_weight(above->cpuset);
    bytes += above->type == HWLOC_OBJ_L2CACHE ? static_cast<Index>(above->attr->cache.size)
                                              : std::min<Index>(share, 2 << 20);
  }
  return std::max<Index>(bytes, 1 << 19);
}

}  // namespace

Host survey_host() {
  const Topology owner = load_topology();
  hwloc_topology_t topology = owner.get();
  const Bitmap allowed(hwloc_bitmap_alloc_full(), hwloc_bitmap_free);
  hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_THREAD);

  Host host;
  host.packages = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
  host.numa_nodes = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
  host.threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
  host.memory = static_cast<Index>(hwloc_get_root_obj(topology)->total_memory);
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char* model = package == nullptr ? nullptr : hwloc_obj_get_info_by_name(package, "CPUModel");
  host.processor = model == nullptr ? "CPU" : model;
  hwloc_obj_t last_core = nullptr;
  for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit)) != nullptr;) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
    if (hwloc_bitmap_isset(allowed.get(), unit->os_index) == 0 || (core != nullptr && core == last_core)) continue;
    last_core = core;
    host.cores.push_back({unit->logical_index, unit->os_index, hwloc_bitmap_first(unit->nodeset)});
    host.cache_per_core = cache_share(unit);
  }
  host.cores.resize(std::min(std::ssize(host.cores), core_quota()));
  return host;
}

int numa_node_of(const std::string& pci_address) {
  std::string name = pci_address;
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  int node = 0;
  std::ifstream("/sys/bus/pci/devices/" + name + "/numa_node") >> node;
  return std::max(node, 0);
}

}  // namespace weft::topology
