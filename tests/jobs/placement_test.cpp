// Which cores the threads get, on invented hosts.
#include <catch2/catch_test_macros.hpp>
#include <set>

#include "topology/cores.hpp"

namespace weft::test {

using topology::Core;

TEST_CASE("a GPU's threads have cores of their own on its NUMA node") {
  std::vector<Core> cores(32);
  for (unsigned core = 0; core < cores.size(); ++core) cores[core] = {core, core, core < 16 ? 0 : 1};
  const std::vector<int> gpu_nodes{1, 0, 1, 0};
  const topology::Placement placement = topology::place_threads(cores, gpu_nodes, 4);

  std::multiset<unsigned> taken;
  for (const Core& core : placement.workers) taken.insert(core.os);
  for (std::size_t gpu = 0; gpu < gpu_nodes.size(); ++gpu) {
    std::vector<Core> threads = placement.stagers[gpu];
    CHECK(threads.size() == 6);
    threads.push_back(placement.drivers[gpu]);
    for (const Core& core : threads) {
      CHECK(core.numa_node == gpu_nodes[gpu]);
      taken.insert(core.os);
    }
  }
  CHECK(taken.size() == cores.size());
  CHECK(std::set(taken.begin(), taken.end()).size() == cores.size());
}

TEST_CASE("all of four cores stage, apart from those that the user gave to workers") {
  const std::vector<Core> cores{{0, 0, 0}, {1, 1, 0}, {2, 2, 0}, {3, 3, 0}};
  const auto staging_cores = [&](int cpu_workers) {
    const topology::Placement placement = topology::place_threads(cores, {0}, cpu_workers);
    std::multiset<unsigned> taken;
    for (const Core& core : placement.stagers[0]) taken.insert(core.os);
    return taken;
  };
  CHECK(staging_cores(-1) == std::multiset<unsigned>{0, 1, 2, 3});
  CHECK(staging_cores(1) == std::multiset<unsigned>{1, 2, 3});
}

TEST_CASE("the staging cores have spare workers, unless the user counted the workers") {
  std::vector<Core> cores(16);
  for (unsigned core = 0; core < cores.size(); ++core) cores[core] = {core, core, 0};
  const topology::Placement placement = topology::place_threads(cores, {0}, -1);
  std::set<unsigned> taken{placement.drivers[0].os};
  for (const auto& workers : {placement.workers, placement.spare_workers}) {
    for (const Core& core : workers) CHECK(taken.insert(core.os).second);
  }
  CHECK(taken.size() == cores.size());
  CHECK(topology::place_threads(cores, {0}, 2).spare_workers.empty());
  CHECK(topology::place_threads(cores, {}, -1).spare_workers.empty());
}

TEST_CASE("one core serves a GPU and a worker if it must") {
  const topology::Placement placement = topology::place_threads({{5, 7, 0}}, {0, 0}, -1);
  CHECK(placement.drivers.size() == 2);
  CHECK(placement.workers.size() == 1);
  CHECK(placement.stagers[0].empty());
}

}  // namespace weft::test
