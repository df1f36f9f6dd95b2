// What one task costs. The constants describe the algorithms; every rate comes from the machine.
#pragma once

#include "plan/lower.hpp"

namespace weft::plan {

struct TaskCost {
  double seconds = 0;
  Index work_bytes = 0;  ///< expected of the back end, on top of the body's scratch
};

/// What StarPU adds to a task.
inline constexpr double kTaskSeconds = 8e-6;

/// What a run pays to wake StarPU and one worker.
inline constexpr double kWakeSeconds = 40e-6;

/// The same for all the workers of a device, or for the staging threads too.
inline double wake_seconds(const Device& device, bool is_staged) {
  return is_staged ? 200e-6 : kWakeSeconds + 5e-6 * (device.workers - 1);
}

TaskCost gpu_cost(const TaskBody& body, const Device& device);
TaskCost cpu_cost(const TaskBody& body, const Device& device, int busy_workers);

/// `busy_workers` of the device share its memory bandwidth.
inline TaskCost cost_of(const TaskBody& body, const Device& device, int busy_workers) {
  return device.is_gpu() ? gpu_cost(body, device) : cpu_cost(body, device, busy_workers);
}

}  // namespace weft::plan
