// (problem, machine) -> task graph and its cost.
#pragma once

#include "plan/problem.hpp"
#include "plan/simulate.hpp"

namespace weft::plan {

struct Blueprint {
  Graph setup;  ///< runs once, to fill the kept buffers
  Graph run;
  std::vector<Index> kept;         ///< bytes, by device
  std::vector<Interval> timeline;  ///< predicted, for each op of `run`
  double seconds = 0;
  std::string description;  ///< the recipe, then a line for each pass

  [[nodiscard]] Index bytes_on(int device) const {
    return kept[device] + std::max(setup.needs[device].bytes(), run.needs[device].bytes());
  }
};

/// Arrays on a device's own memory are worked on there. For host arrays, `on_all_devices` gives every device an equal
/// share; otherwise the fastest team is chosen. Empty if nothing fits in the devices' memory.
/// Devices without workers take no part. On a machine that is one of several ranks, the problem must be a chain.
std::optional<Blueprint> make_blueprint(const Problem& problem, const Machine& machine, bool on_all_devices);

/// For a job that does not fit `machine`: throws `budget_too_small` with a size of memory with which it `fits`.
[[noreturn]] void refuse(const Machine& machine, const std::function<bool(const Machine&)>& fits);

}  // namespace weft::plan
