// Starts and stops StarPU without disturbing the program around it.
#pragma once

#include <atomic>

#include "topology/cores.hpp"

namespace weft::exec {

class StarpuSession {
 public:
  /// If the program already runs StarPU, joins it with the workers that it has.
  StarpuSession(const std::vector<int>& gpus, const topology::Placement& placement);
  StarpuSession(const StarpuSession&) = delete;
  StarpuSession& operator=(const StarpuSession&) = delete;
  ~StarpuSession();

  /// Idle workers spin, so they sleep except between these calls. Neither touches a StarPU that the program started.
  void wake() const;
  void sleep() const;

  /// The last so many CPU workers sleep even then, unless they are employed.
  [[nodiscard]] int spare_workers() const { return spare_workers_; }
  void employ_spare_workers(bool are_employed);

  static std::string version();

 private:
  static unsigned on_idle(void* session);

  bool is_guest_;
  int own_workers_;
  int spare_workers_ = 0;
  std::atomic<int> are_spare_employed_ = 0;  ///< an int, on which a thread can wait without a lock
  int idle_hook_ = -1;
};

}  // namespace weft::exec
