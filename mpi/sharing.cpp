#include "sharing.hpp"

#include <hwloc.h>

#include <climits>

#include "weft/runtime.hpp"

namespace weft::mpi {
namespace {

/// This rank's place among those whose `devices` are the same, and their number.
std::pair<int, int> place_among_equals(Ranks& neighbours, const std::string& devices) {
  const std::vector<std::string> all = neighbours.all_gather(devices);
  return {std::count(all.begin(), all.begin() + neighbours.own(), devices), std::ranges::count(all, devices)};
}

std::string visible_gpus() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible == nullptr ? "all" : visible;
}

}  // namespace

std::vector<int> share_of_gpus(Ranks& neighbours) {
  const auto [place, count] = place_among_equals(neighbours, visible_gpus());
  const int gpus = gpu_count();
  std::vector<int> share;
  for (int gpu = place * gpus / count; gpu < gpus && (share.empty() || gpu < (place + 1) * gpus / count); ++gpu)
    share.push_back(gpu);
  return share;
}

int count_gpu_users(Ranks& neighbours, const std::vector<int>& gpus) {
  std::string names = visible_gpus();
  for (const int gpu : gpus) names += " " + std::to_string(gpu);
  return place_among_equals(neighbours, names).second;
}

std::shared_ptr<void> keep_to_share_of_cores(Ranks& neighbours) {
  hwloc_topology_t loaded = nullptr;
  hwloc_topology_init(&loaded);
  const std::shared_ptr<hwloc_topology> topology(loaded, hwloc_topology_destroy);
  hwloc_topology_load(loaded);
  const std::shared_ptr<hwloc_bitmap_s> given(hwloc_bitmap_alloc_full(), hwloc_bitmap_free);
  hwloc_get_cpubind(loaded, given.get(), HWLOC_CPUBIND_THREAD);
  std::string text(hwloc_bitmap_snprintf(nullptr, 0, given.get()) + 1, 0);
  hwloc_bitmap_snprintf(text.data(), text.size(), given.get());
  const auto [place, count] = place_among_equals(neighbours, text);
  if (count == 1) return nullptr;

  hwloc_topology_restrict(loaded, given.get(), 0);
  hwloc_obj_t root = hwloc_get_root_obj(loaded);
  std::vector<hwloc_cpuset_t> shares(count);
  hwloc_distrib(loaded, &root, 1, shares.data(), count, INT_MAX, 0);
  hwloc_set_cpubind(loaded, shares[place], HWLOC_CPUBIND_THREAD);  // a refusal only costs speed
  std::ranges::for_each(shares, hwloc_bitmap_free);
  return {nullptr, [topology, given](void*) { hwloc_set_cpubind(topology.get(), given.get(), HWLOC_CPUBIND_THREAD); }};
}

}  // namespace weft::mpi
