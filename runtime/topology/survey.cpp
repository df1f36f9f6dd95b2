#include "topology/survey.hpp"

#include <starpu.h>

#include <cmath>

#include "cpu/backend.hpp"
#include "cpu/fftw_plan.hpp"
#include "cuda/device.hpp"

namespace weft::topology {
namespace {

/// What a copy reaches of a GPU's nominal bandwidth.
constexpr double kReachable = 0.88;

/// Host memory is not measured, which would slow every start. These are typical of server processors, bytes a second.
constexpr double kCoreBandwidth = 20e9;
constexpr double kNodeBandwidth = 120e9;

/// One core's speed, in the cost model's instructions a second, from a transform that stays in its cache.
double measure_core_rate() {
  constexpr Index kLength = 256;
  constexpr Index kLines = 8;
  const cpu::FftwPlan plan({Transform::forward, Precision::float32, kLength, kLines, {1, kLength}, {1, kLength}},
                           false);
  std::vector<float> in(2 * kLength * kLines, 1);
  std::vector<float> out(in.size());
  std::chrono::duration<double> fastest(1);
  for (int attempt = 0; attempt < 50; ++attempt) {
    const auto start = starpu::Clock::now();
    plan.run(in.data(), out.data());
    fastest = std::min<std::chrono::duration<double>>(fastest, starpu::Clock::now() - start);
  }
  return 3.4 * std::log2(kLength) * kLength * kLines / std::max(fastest.count(), 1e-7);
}

/// Bytes a second, from StarPU's bus calibration.
double bus_rate(unsigned from, unsigned to) {
  const double rate = 1e6 * starpu_transfer_bandwidth(from, to);
  return std::isfinite(rate) && rate > 0 ? rate : kCoreBandwidth / 4;
}

std::vector<int> workers_of(starpu_worker_archtype type) {
  std::vector<int> workers(STARPU_NMAXWORKERS);
  workers.resize(starpu_worker_get_ids_by_type(type, workers.data(), workers.size()));
  return workers;
}

void add_worker(starpu::Site& site, int worker) {
  site.workers.push_back(worker);
  site.worker_mask.resize(STARPU_NMAXWORKERS / 32 + 1);
  site.worker_mask[worker / 32] |= 1U << (worker % 32);
}

plan::Device cpu_device(const Host& host, const starpu::Site& site, int spare_workers) {
  static const double kCoreRate = measure_core_rate();
  plan::Device device;
  device.name = site.node == STARPU_MAIN_RAM ? "cpu" : "cpu node " + std::to_string(site.node);
  device.workers = static_cast<int>(site.workers.size());
  device.spare_workers = spare_workers;
  device.memory = site.node == STARPU_MAIN_RAM ? host.memory : host.memory / host.numa_nodes;
  device.single_rate = kCoreRate;
  device.double_rate = kCoreRate / 2;
  device.worker_bandwidth = kCoreBandwidth;
  device.bandwidth = std::min(kCoreBandwidth * (device.lanes() + spare_workers), kNodeBandwidth * host.numa_nodes);
  device.vector_bytes = cpu::vector_bytes();
  device.cache = host.cache_per_core;
  device.pinned = device.pageable = device.peer = {kCoreBandwidth / 2, kCoreBandwidth / 2, kCoreBandwidth / 4};
  return device;
}

/// The slowest way between a GPU and any other.
plan::Link peer_link(const starpu::Site& site, const std::vector<starpu::Site>& gpu_sites) {
  plan::Link link{1e15, 1e15, 0};
  for (const starpu::Site& other : gpu_sites) {
    if (other.node == site.node) continue;
    link.up = std::min(link.up, bus_rate(other.node, site.node));
    link.down = std::min(link.down, bus_rate(site.node, other.node));
  }
  link.both = std::min(link.up, link.down);
  return link;
}

}  // namespace

plan::Device describe_gpu(int gpu, const cuda::GpuFacts& facts, const HostLinks& host, plan::Link peers) {
  plan::Device device;
  device.name = "gpu " + std::to_string(gpu);
  device.gpu = gpu;
  device.memory = facts.memory;
  device.single_rate = facts.single_rate;
  device.double_rate = facts.double_rate;
  device.bandwidth = device.worker_bandwidth = kReachable * facts.bandwidth;
  device.shared_memory = facts.shared_memory;
  device.pinned = host.pinned;
  device.pageable = host.pageable;
  device.peer = peers;
  return device;
}

std::vector<int> running_gpus() {
  std::vector<int> gpus = workers_of(STARPU_CUDA_WORKER);
  std::transform(gpus.begin(), gpus.end(), gpus.begin(), starpu_worker_get_devid);
  return gpus;
}

Inventory survey_devices(const Host& host, const std::vector<int>& gpus, int cpu_workers, int spare_workers,
                         const std::function<HostLinks(int gpu)>& links_of) {
  Inventory inventory;
  std::vector<starpu::Site>& sites = inventory.sites;
  sites.push_back({STARPU_MAIN_RAM, false, {}, {}});
  std::vector<int> cores = workers_of(STARPU_CPU_WORKER);
  const std::vector<int> spare(cores.end() - (cpu_workers < 0 ? spare_workers : 0), cores.end());
  cores.resize(cores.size() - spare_workers);
  if (cpu_workers >= 0) cores.resize(std::min<std::size_t>(cores.size(), cpu_workers));
  for (const int worker : cores) {
    const unsigned node = starpu_worker_get_memory_node(worker);
    const auto site =
        std::find_if(sites.begin(), sites.end(), [&](const starpu::Site& known) { return known.node == node; });
    add_worker(site == sites.end() ? sites.emplace_back(starpu::Site{node, false, {}, {}}) : *site, worker);
  }
  inventory.all_cores = sites.front();
  for (const int worker : spare) {
    if (starpu_worker_get_memory_node(worker) == STARPU_MAIN_RAM) add_worker(inventory.all_cores, worker);
  }
  const auto added = static_cast<int>(inventory.all_cores.workers.size() - sites.front().workers.size());
  for (const starpu::Site& site : sites)
    inventory.machine.devices.push_back(cpu_device(host, site, site.node == STARPU_MAIN_RAM ? added : 0));

  std::vector<starpu::Site> gpu_sites;
  for (const int gpu : gpus) {
    const int worker = starpu_worker_get_by_devid(STARPU_CUDA_WORKER, gpu);
    add_worker(gpu_sites.emplace_back(starpu::Site{starpu_worker_get_memory_node(worker), true, {}, {}}), worker);
  }
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    const starpu::Site& site = sites.emplace_back(gpu_sites[index]);
    inventory.machine.devices.push_back(
        describe_gpu(gpus[index], cuda::facts_of(gpus[index]), links_of(gpus[index]), peer_link(site, gpu_sites)));
  }
  return inventory;
}

}  // namespace weft::topology
