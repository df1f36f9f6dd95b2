#include "plan/step_load.hpp"
#include "plan/task_cost.hpp"
#include "spec/box.hpp"
#include "spec/cpu_method.hpp"

namespace weft::plan {
namespace {

/// How many times its own bytes a core moves of an array whose nearest elements are `gap` bytes apart.
double cache_line_waste(Index gap, Index width) {
  return static_cast<double>(std::clamp<Index>(gap, width, 64)) / static_cast<double>(width);
}

double cache_line_waste(const Sweep& sweep) {
  const auto of_side = [&](const Operand& operand, Index stride, Index LineOrigin::* side) {
    Index least = std::abs(stride);
    for (const BatchAxis& axis : std::span(sweep.batch, sweep.batch_rank)) {
      if (axis.step.*side != 0) least = std::min(least, std::abs(axis.step.*side));
    }
    return cache_line_waste(least * width_of(operand.type), width_of(operand.type));
  };
  return (of_side(sweep.in, sweep.load.stride, &LineOrigin::in) +
          of_side(sweep.out, sweep.store.stride, &LineOrigin::out)) /
         2;
}

double cache_line_waste(const CopyShape& shape) {
  const auto of_side = [&](const Dims& strides) {
    Index least = 64;
    for (const Index stride : strides) least = std::min(least, std::abs(stride));
    return cache_line_waste(least, shape.width);
  };
  return (of_side(shape.from) + of_side(shape.to)) / 2;
}

/// The points of a sweep down columns that lie together: one row, or all of them if each follows the last.
Index neighbours(const Sweep& sweep) {
  const auto [extent, step] = merge_batch(sweep).batch[0];
  const bool rows_follow = sweep.load.stride == extent * step.in && sweep.store.stride == extent * step.out;
  return rows_follow ? extent * sweep.length : extent;
}

}  // namespace

TaskCost cpu_cost(const TaskBody& body, const Device& device, int busy_workers) {
  const double bandwidth = std::min(device.worker_bandwidth, device.bandwidth / busy_workers);
  TaskCost total;
  double streamed = 0;
  for (const Step& step : body.steps) {
    const auto* mapped = std::get_if<MappedSweep>(&step);
    const auto* sweep = mapped != nullptr ? &mapped->sweep : std::get_if<Sweep>(&step);
    if (sweep == nullptr) {
      const auto [bytes, instructions] = load_of(step);
      total.seconds += instructions / device.single_rate;
      if (const auto* copy = std::get_if<Copy>(&step)) {
        streamed += bytes * cache_line_waste(copy->shape);
      } else {
        streamed += bytes * (streamed > 0 ? efficiency(bytes / 2, static_cast<double>(device.cache)) : 1);
      }
      continue;
    }
    const SweepLoad load(*sweep, device);
    const bool columns = loads_columns(*sweep) || stores_columns(*sweep);
    const CpuMethod method = choose_cpu_method(*sweep, device.vector_bytes);
    total.seconds += load.points * method.instructions / load.rate;

    // The task's input and output cross the memory bus once. Between its sweeps they do so again unless they are
    // cached.
    const double array_bytes = load.array_bytes * cache_line_waste(*sweep);
    const double footprint = array_bytes / 2 + load.filter_bytes;
    const double missed = efficiency(footprint, static_cast<double>(device.cache));
    const double piece = load.point_bytes * static_cast<double>(columns ? neighbours(*sweep) : sweep->length);
    const double moved = (streamed == 0 ? array_bytes : missed * array_bytes) + missed * load.filter_bytes;
    streamed += moved * (columns ? 1.5 : 1) / efficiency(piece, 256);
    total.work_bytes = std::max(total.work_bytes, method.work_bytes);
  }
  total.seconds += streamed / bandwidth;
  return total;
}

}  // namespace weft::plan
