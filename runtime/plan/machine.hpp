// What the planner knows of a machine. It is plain data, so tests and predictions can invent one.
#pragma once

#include <string>
#include <vector>

#include "weft/dims.hpp"

namespace weft::plan {

/// The way between two memories. Rates are bytes a second.
struct Link {
  double up = 0;  ///< towards the device
  double down = 0;
  double both = 0;  ///< the most each way while it carries both directions
};

/// A memory and the workers that can address it.
struct Device {
  std::string name;
  int gpu = -1;  ///< CUDA's number, or -1 for CPU cores
  int workers = 1;
  Index memory = 0;         ///< that a plan may use
  bool has_budget = false;  ///< `memory` is the user's limit rather than what happens to be free

  double single_rate = 0;  ///< floating-point instructions a second, for each worker
  double double_rate = 0;
  double bandwidth = 0;         ///< bytes read plus written a second, for all workers
  double worker_bandwidth = 0;  ///< the most that one worker reaches
  Index cache = 0;              ///< for each CPU worker
  Index shared_memory = 0;      ///< for each block of a fused kernel; 0 leaves everything to cuFFT

  Link pinned;  ///< to host memory
  Link pageable;
  Link peer;  ///< to the other devices

  int vector_bytes = 0;   ///< of the registers of a CPU's fused kernel; 0 leaves everything to FFTW
  int spare_workers = 0;  ///< besides `workers`, on cores that are free only while the host works alone

  [[nodiscard]] bool is_gpu() const { return gpu >= 0; }
  /// The tasks that it may run at once. Even a device that a plan is kept off makes the copies of an exchange.
  [[nodiscard]] int lanes() const { return workers > 0 ? workers : 1; }
};

/// The device whose memory holds the user's host arrays. It may have no workers.
inline constexpr int kHost = 0;

struct Machine {
  std::vector<Device> devices;
  /// The last device, if it stands for files. It has no workers, and its `pinned` link leads to all the others.
  int disk = -1;
  /// Of the processes that share the jobs, of which this machine is one; 0 if it works alone.
  int ranks = 0;
  int rank = 0;
  bool sends_from_gpus = false;  ///< messages to other ranks need not pass through the host
  [[nodiscard]] int size() const { return static_cast<int>(devices.size()); }
  /// The devices but the disk.
  [[nodiscard]] int memories() const { return disk < 0 ? size() : disk; }
  [[nodiscard]] bool may_spill() const { return disk >= 0 && devices[disk].memory > 0; }
};

}  // namespace weft::plan
