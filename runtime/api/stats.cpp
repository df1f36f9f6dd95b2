#include <map>
#include <utility>

#include "api/plan_state.hpp"

namespace weft::detail {
namespace {

using plan::Interval;
using plan::Op;

std::vector<Interval> measured(exec::Executable& executable) {
  if (!executable.program) return {};
  const auto turn = executable.memory.workspace->hold_turn();
  const std::vector<starpu::Span>& spans = executable.memory.timeline;
  std::vector<Interval> intervals;
  starpu::Clock::time_point start = starpu::Clock::time_point::max();
  for (const starpu::Span& span : spans) {
    if (span.begin != starpu::Clock::time_point()) start = std::min(start, span.begin);
  }
  const auto since = [&](starpu::Clock::time_point time) {
    return std::chrono::duration<double>(std::max(time, start) - start).count();
  };
  intervals.reserve(spans.size());
  for (const starpu::Span& span : spans) intervals.push_back({since(span.begin), since(span.end), span.lane});
  return intervals;
}

}  // namespace

Stats stats_of(exec::Executable& executable) {
  const plan::Machine& machine = executable.memory.context->machine();
  const std::vector<Op>& ops = executable.graph().ops;
  Stats stats;
  std::vector<Interval> intervals = measured(executable);
  stats.predicted = intervals.empty();
  if (stats.predicted) intervals = executable.blueprint.timeline;
  for (int device = 0; device < machine.size(); ++device) {
    stats.devices.push_back({machine.devices[device].name, 0, 0, 0, 0, executable.bytes[device]});
  }

  std::vector<std::size_t> by_end;
  for (std::size_t index = 0; index < ops.size(); ++index) {
    if (ops[index].kind != Op::Kind::join) by_end.push_back(index);
  }
  std::ranges::stable_sort(by_end, [&](std::size_t a, std::size_t b) { return intervals[a].end < intervals[b].end; });
  std::map<std::string, double> track_free;
  std::map<std::pair<std::string, std::string>, Index> link_bytes;
  for (const std::size_t index : by_end) {
    const Op& op = ops[index];
    const Index runs = executable.graph().runs_of(index);
    DeviceStats& device = stats.devices[op.device];
    Event event{"task", device.name, intervals[index].begin, intervals[index].end, 0};
    if (op.kind == Op::Kind::transfer) {
      event.name = intervals[index].lane == exec::kStagedLane ? "host stage" : "transfer";
      event.track = stats.devices[op.source].name + " to " + device.name;
      event.bytes = op.copy().shape.bytes();
      stats.devices[op.source].bytes_out += runs * event.bytes;
      device.bytes_in += runs * event.bytes;
      link_bytes[{stats.devices[op.source].name, device.name}] += runs * event.bytes;
    } else if (op.is_message()) {
      std::pair ends{device.name, "rank " + std::to_string(op.peer)};
      if (op.kind == Op::Kind::receive) std::swap(ends.first, ends.second);
      event = {"message", ends.first + " to " + ends.second, event.begin, event.end, op.copy().shape.bytes()};
      (op.kind == Op::Kind::send ? device.bytes_out : device.bytes_in) += event.bytes;
      link_bytes[ends] += event.bytes;
    } else if (machine.devices[op.device].workers + machine.devices[op.device].spare_workers > 1) {
      event.track += " worker " + std::to_string(intervals[index].lane);
    }
    // What is queued behind other work on its stream or link starts only when that ends.
    double& free = track_free[event.track];
    event.begin = std::max(event.begin, std::exchange(free, event.end));
    if (op.kind == Op::Kind::task) {
      device.tasks += runs;
      device.busy_seconds += static_cast<double>(runs) * (event.end - event.begin);
    }
    stats.seconds = event.end;
    stats.events.push_back(std::move(event));
  }
  if (stats.predicted) stats.seconds = executable.blueprint.seconds;
  for (const auto& [ends, bytes] : link_bytes) stats.links.push_back({ends.first, ends.second, bytes});
  if (const DeviceStats& disk = stats.devices.back(); disk.bytes_in + disk.bytes_out == 0) stats.devices.pop_back();
  return stats;
}

}  // namespace weft::detail
