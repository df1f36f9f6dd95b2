#include "exec/engine.hpp"

#include <atomic>

#include <pthread.h>

#include "cuda/device.hpp"
#include "exec/host_links.hpp"

namespace weft::exec {
namespace {

std::atomic<bool> is_running = false;
bool is_orphaned = false;

std::vector<int> numa_nodes_of(const std::vector<int>& gpus) {
  std::vector<int> nodes;
  nodes.reserve(gpus.size());
  for (const int gpu : gpus) nodes.push_back(topology::numa_node_of(cuda::facts_of(gpu).pci_address));
  return nodes;
}

}  // namespace

std::shared_ptr<Engine> Engine::acquire(const std::vector<int>& gpus, int cpu_workers) {
  // Owners are counted under the lock, so that a stop ends before the next start begins. Neither is ever destroyed,
  // since an owner may be a static object itself.
  static auto& mutex = *new std::mutex;
  static Engine* engine = nullptr;
  static int owners = 0;

  [[maybe_unused]] static const int kWatching = pthread_atfork(nullptr, nullptr, [] { is_orphaned = is_running; });
  check_process();
  topology::Host host = topology::survey_host();
  if (cpu_workers > static_cast<int>(host.cores.size())) {
    throw Error(ErrorCode::no_device, std::to_string(cpu_workers) +
                                          " CPU workers were asked for, but this process may use " +
                                          std::to_string(host.cores.size()) + " cores");
  }
  const std::scoped_lock lock(mutex);
  if (owners == 0) engine = new Engine(std::move(host), gpus, cpu_workers);
  ++owners;
  is_running = true;
  return {engine, [](Engine* shared) {
            // Its threads are not there to be stopped.
            if (is_orphaned) return;
            const std::scoped_lock stopping(mutex);
            if (--owners > 0) return;
            delete shared;
            is_running = false;
          }};
}

void Engine::check_process() {
  if (is_orphaned)
    throw Error(
        ErrorCode::no_device,
        "Weft cannot be used in a process that was forked while it ran; start that process afresh, as by spawn");
}

Engine::Engine(topology::Host host, const std::vector<int>& gpus, int cpu_workers)
    : host_(std::move(host)),
      gpus_(gpus),
      placement_(topology::place_threads(host_.cores, numa_nodes_of(gpus), cpu_workers)),
      session_(gpus, placement_) {}

topology::Inventory Engine::inventory(const std::vector<int>& gpus, int cpu_workers) {
  const std::vector<int> running = topology::running_gpus();
  for (const int gpu : gpus) {
    if (std::ranges::contains(running, gpu)) continue;
    throw Error(ErrorCode::no_device, "StarPU is running without GPU " + std::to_string(gpu) +
                                          ": it was built without CUDA, or was first started with other devices");
  }
  topology::Inventory found = topology::survey_devices(
      host_, gpus, cpu_workers, session_.spare_workers(),
      [this](int gpu) { return host_links(gpu, staging_threads(), [&] -> host::Stager& { return stager(gpu); }); });
  if (found.machine.size() == 1 && found.machine.devices.front().workers == 0) {
    throw Error(ErrorCode::no_device, "StarPU is running without CPU workers: it was first started with other devices");
  }
  return found;
}

int Engine::staging_threads() const {
  if (placement_.stagers.empty() || placement_.stagers.front().empty()) return host::Stager::kUnplacedThreads;
  return static_cast<int>(placement_.stagers.front().size());
}

host::Stager& Engine::stager(int gpu) {
  std::vector<unsigned> cores;
  if (const auto known = std::ranges::find(gpus_, gpu); known != gpus_.end()) {
    for (const topology::Core& core : placement_.stagers[known - gpus_.begin()]) cores.push_back(core.os);
  }
  const std::scoped_lock lock(stagers_mutex_);
  return stagers_.try_emplace(gpu, gpu, cores).first->second;
}

void Engine::begin_run(bool has_spare_workers) {
  const std::scoped_lock lock(runs_mutex_);
  if (runs_++ == 0) session_.wake();
  if (has_spare_workers && wide_runs_++ == 0) session_.employ_spare_workers(true);
}

void Engine::end_run(bool has_spare_workers) {
  const std::scoped_lock lock(runs_mutex_);
  if (has_spare_workers && --wide_runs_ == 0) session_.employ_spare_workers(false);
  if (--runs_ == 0) session_.sleep();
}

}  // namespace weft::exec
