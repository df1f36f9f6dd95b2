#pragma once

#include "api/arguments.hpp"
#include "exec/executable.hpp"
#include "weft/plan.hpp"

namespace weft::detail {

/// What a plan knows of the caller's arrays.
struct PlanArrays {
  Precision precision = Precision::float32;
  /// Of the first input and output. Unless it is `overlapping`, no other input overlaps an output.
  plan::Aliasing aliasing = plan::Aliasing::none;
  int line_axis = -1;              ///< of a real transform
  bool reads_pairs = false;        ///< real arrays on a GPU may be taken as complex ones, so their alignment matters
  bool takes_kernels = false;      ///< its first array is one
  bool has_idle_taps = false;      ///< they are left out of a spectrum, and so of its check for NaNs
  std::size_t fingerprint = 0;     ///< of a chain
  std::vector<Bound> arrays = {};  ///< in the order of their buffers
};

struct PlanState : PlanArrays {
  PlanState(PlanArrays known, const std::shared_ptr<exec::Context>& context, const exec::Planner& planner, bool dry,
            int siblings)
      : PlanArrays(std::move(known)), executable(context, planner, dry, siblings) {}

  static const PlanState& of(const Plan& plan) { return *plan.state_; }

  exec::Executable executable;
  std::atomic<bool> is_set_up = false;
};

/// Fills what the plan keeps from the constants among `arrays`, which stand for its own.
void set_up(PlanState& plan, const std::vector<Bound>& arrays);

/// The times of the latest run if there has been one, and otherwise predicted ones.
Stats stats_of(exec::Executable& executable);

}  // namespace weft::detail
