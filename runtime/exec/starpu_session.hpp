// Starts and stops StarPU without disturbing the program around it.
#pragma once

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

  static std::string version();

 private:
  bool is_guest_;
  int idle_hook_ = -1;
};

}  // namespace weft::exec
