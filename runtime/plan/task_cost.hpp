// What one task or transfer costs. The constants describe the algorithms; every rate comes from the machine.
#pragma once

#include "plan/lower.hpp"

namespace weft::plan {

struct TaskCost {
  double seconds = 0;
  Index work_bytes = 0;  ///< expected of the back end, on top of the body's scratch
};

/// What StarPU adds to a task.
inline constexpr double kTaskSeconds = 8e-6;

/// The time that a transfer takes with the link to itself, and while traffic goes the other way.
struct TransferCost {
  double alone = 0;
  double contended = 0;

  void operator+=(const TransferCost& next) { *this = {alone + next.alone, contended + next.contended}; }
};

/// `pinned` concerns the end that is in host memory.
TransferCost transfer_cost(const CopyShape& shape, const Machine& machine, int from, int to, bool pinned);

/// For one transfer in each direction, started together.
double seconds_together(const TransferCost& a, const TransferCost& b);

/// `busy_workers` of the device share its memory bandwidth.
TaskCost cost_of(const TaskBody& body, const Device& device, int busy_workers);

/// To or from another rank. Networks are not measured, and no choice of the planner's depends on this.
inline double message_seconds(Index bytes) { return 5e-6 + static_cast<double>(bytes) / 10e9; }

}  // namespace weft::plan
