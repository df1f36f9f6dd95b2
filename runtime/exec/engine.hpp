// What all the runtimes of a process share, since there is only one StarPU.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "exec/starpu_session.hpp"
#include "host/stager.hpp"
#include "topology/survey.hpp"

namespace weft::exec {

class Engine {
 public:
  /// Starts the engine with these devices, or joins the running one, which must have the GPUs. It stops with the last
  /// owner. A negative `cpu_workers` takes the cores that the GPUs leave.
  static std::shared_ptr<Engine> acquire(const std::vector<int>& gpus, int cpu_workers);

  /// Throws in the child of a fork that left a running engine behind.
  static void check_process();

  Engine(topology::Host host, const std::vector<int>& gpus, int cpu_workers);

  [[nodiscard]] const topology::Host& host() const { return host_; }
  [[nodiscard]] topology::Inventory inventory(const std::vector<int>& gpus, int cpu_workers);
  [[nodiscard]] int staging_threads() const;

  /// Started on first use. That of GPU -1 serves files and host memory.
  host::Stager& stager(int gpu);

  /// StarPU's workers are awake while any run is between these calls; the spare ones, only for runs that have them.
  void begin_run(bool has_spare_workers);
  void end_run(bool has_spare_workers);

 private:
  topology::Host host_;
  std::vector<int> gpus_;
  topology::Placement placement_;
  StarpuSession session_;
  std::mutex runs_mutex_;
  int runs_ = 0;
  int wide_runs_ = 0;  ///< those with spare workers
  std::mutex stagers_mutex_;
  std::map<int, host::Stager> stagers_;
};

}  // namespace weft::exec
