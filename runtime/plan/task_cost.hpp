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

/// The link that a transfer between two devices takes, in the direction given by `up`.
Link link_between(const Machine& machine, int from, int to, bool pinned);

/// For a copy over a link that moves a byte in `seconds_per_byte`. Short runs of contiguous bytes move more slowly.
double transfer_seconds(const CopyShape& shape, double seconds_per_byte);

/// `busy_workers` of the device share its memory bandwidth.
TaskCost cost_of(const TaskBody& body, const Device& device, int busy_workers);

}  // namespace weft::plan
