// The planner's result: tasks and transfers, and the order among them.
#pragma once

#include <vector>

#include "plan/schedule.hpp"
#include "spec/backend.hpp"

namespace weft::plan {

struct Op {
  enum class Kind {
    task,
    transfer,
    join,  ///< does nothing; it stands for a long list of dependencies
  };
  Kind kind = Kind::join;
  int device = kHost;       ///< that runs the task, or receives the transfer
  int source = kHost;       ///< of a transfer
  std::vector<Step> steps;  ///< a transfer has one Copy
  std::vector<int> after;   ///< earlier ops
  double seconds = 0;       ///< predicted, with nothing else on its worker or link

  double contended_seconds = 0;  ///< of a transfer, while its link carries traffic the other way

  [[nodiscard]] const Copy& copy() const { return std::get<Copy>(steps.front()); }
};

/// What a graph needs of one device while it runs.
struct Needs {
  Index arena = 0;
  Index scratch = 0;  ///< for each lane
  Index work = 0;     ///< for each lane, as the cost model expects of the back end
  int lanes = 0;      ///< the device's tasks that may run at once

  [[nodiscard]] Index bytes() const { return arena + lanes * (scratch + work); }
};

struct Graph {
  std::vector<Op> ops;
  std::vector<Needs> needs;  ///< by device
};

/// Each schedule starts when the one before has ended.
Graph build_graph(const std::vector<Schedule>& schedules, const Machine& machine);

}  // namespace weft::plan
