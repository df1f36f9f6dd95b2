#pragma once

#include "exec/executable.hpp"
#include "weft/plan.hpp"

namespace weft::detail {

struct PlanState {
  PlanState(const std::shared_ptr<exec::Context>& context, const exec::Planner& planner, bool dry)
      : executable(context, planner, dry) {}

  exec::Executable executable;
  Input in;
  Output out;
  plan::Aliasing aliasing = plan::Aliasing::none;
  std::size_t kernel_pieces = 0;  ///< their buffers come first, and are used only while planning
  int line_axis = -1;             ///< of a real transform
};

/// The times of the latest run if there has been one, and otherwise predicted ones.
Stats stats_of(exec::Executable& executable);

}  // namespace weft::detail
