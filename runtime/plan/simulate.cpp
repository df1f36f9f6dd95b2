#include "plan/simulate.hpp"

#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <utility>

#include "plan/task_cost.hpp"

namespace weft::plan {
namespace {

/// A device's workers, or one direction of one of its links.
struct Resource {
  enum class Kind { workers, from_host, to_host, from_peers, to_ranks, from_ranks };
  int device;
  Kind kind;
  auto operator<=>(const Resource& other) const = default;
};

Resource resource_of(const Op& op, int disk) {
  if (op.is_message())
    return {kHost, op.kind == Op::Kind::send ? Resource::Kind::to_ranks : Resource::Kind::from_ranks};
  if (op.kind != Op::Kind::transfer) return {op.device, Resource::Kind::workers};
  if (op.device == disk) return {disk, Resource::Kind::from_host};
  if (op.device == kHost || op.source == disk) return {op.source, Resource::Kind::to_host};
  return {op.device, op.source == kHost ? Resource::Kind::from_host : Resource::Kind::from_peers};
}

class Simulation {
 public:
  Simulation(const Graph& graph, const Machine& machine)
      : ops_(graph.ops), machine_(machine), intervals_(ops_.size()), waiting_(ops_.size()), successors_(ops_.size()) {
    for (std::size_t op = 0; op < ops_.size(); ++op) {
      waiting_[op] = ops_[op].after.size();
      for (const int earlier : ops_[op].after) successors_[earlier].push_back(op);
    }
  }

  std::vector<Interval> run() {
    for (std::size_t op = 0; op < ops_.size(); ++op) {
      if (ops_[op].after.empty()) make_ready(op);
    }
    while (advance()) {
    }
    return std::move(intervals_);
  }

 private:
  static constexpr std::size_t kIdle = std::numeric_limits<std::size_t>::max();
  struct Lane {
    std::size_t op = kIdle;
    double left = 0;
  };
  struct Queue {
    std::deque<std::size_t> ready;
    std::vector<Lane> lanes;
  };

  void make_ready(std::size_t op) {
    if (ops_[op].kind == Op::Kind::join) {
      intervals_[op].begin = now_;
      return finish(op);
    }
    const Resource resource = resource_of(ops_[op], machine_.disk);
    Queue& queue = queues_[resource];
    queue.lanes.resize(resource.kind == Resource::Kind::workers ? machine_.devices[resource.device].lanes() : 1);
    queue.ready.push_back(op);
  }

  void finish(std::size_t op) {
    intervals_[op].end = now_;
    for (const std::size_t next : successors_[op]) {
      if (--waiting_[next] == 0) make_ready(next);
    }
  }

  [[nodiscard]] double slowdown(const Resource& resource, const Op& op) const {
    if (resource.kind != Resource::Kind::from_host && resource.kind != Resource::Kind::to_host) return 1;
    const auto other =
        queues_.find({resource.device,
                      resource.kind == Resource::Kind::to_host ? Resource::Kind::from_host : Resource::Kind::to_host});
    const bool contended = other != queues_.end() && other->second.lanes.front().op != kIdle;
    return contended ? op.contended_seconds / op.seconds : 1;
  }

  /// Starts what can start, and moves to the next end. False once nothing runs.
  bool advance() {
    for (auto& [resource, queue] : queues_) {
      for (std::size_t lane = 0; lane < queue.lanes.size() && !queue.ready.empty(); ++lane) {
        if (queue.lanes[lane].op != kIdle) continue;
        const std::size_t op = queue.ready.front();
        queue.ready.pop_front();
        queue.lanes[lane] = {op, ops_[op].seconds};
        intervals_[op] = {now_, now_, static_cast<int>(lane)};
      }
    }
    std::vector<std::pair<Lane*, double>> running;
    double step = std::numeric_limits<double>::infinity();
    for (auto& [resource, queue] : queues_) {
      for (Lane& lane : queue.lanes) {
        if (lane.op != kIdle)
          step = std::min(step, lane.left * running.emplace_back(&lane, slowdown(resource, ops_[lane.op])).second);
      }
    }
    now_ += running.empty() ? 0 : step;
    for (const auto& [lane, slower] : running) {
      const bool ends = lane->left * slower <= step;
      lane->left -= step / slower;
      if (ends) finish(std::exchange(lane->op, kIdle));
    }
    return !running.empty();
  }

  const std::vector<Op>& ops_;
  const Machine& machine_;
  std::vector<Interval> intervals_;
  std::vector<std::size_t> waiting_;
  std::vector<std::vector<std::size_t>> successors_;
  std::map<Resource, Queue> queues_;
  double now_ = 0;
};

std::vector<Interval> one_after_another(const Graph& graph) {
  std::vector<Interval> timeline;
  double now = 0;
  for (const Op& op : graph.ops) now = timeline.emplace_back(Interval{now, now + op.serial_seconds}).end;
  return timeline;
}

/// With all the rounds of its loop.
double length_of(const Graph& graph, const std::vector<Interval>& timeline) {
  const auto end_of = [&](std::size_t ops) {
    double end = 0;
    for (std::size_t op = 0; op < ops; ++op) end = std::max(end, timeline[op].end);
    return end;
  };
  return end_of(timeline.size()) +
         static_cast<double>(graph.rounds.count() - 1) * (end_of(graph.loop_end) - end_of(graph.loop_begin));
}

}  // namespace

std::vector<Interval> simulate(const Graph& graph, const Machine& machine) {
  return graph.is_serial ? one_after_another(graph) : Simulation(graph, machine).run();
}

double seconds_of(const Graph& graph, const Machine& machine, const std::vector<Interval>& timeline) {
  double waking = 0;
  for (const Op& op : graph.ops) {
    if (op.kind == Op::Kind::task && !graph.is_serial)
      waking = std::max(waking, wake_seconds(machine.devices[op.device], graph.is_staged));
  }
  return waking + length_of(graph, timeline);
}

bool is_faster_serially(const Graph& graph, const Machine& machine) {
  if (graph.ops.empty()) return false;
  const int device = graph.ops.front().device;
  const auto is_local = [&](const Op& op) {
    if (op.kind != Op::Kind::transfer) return op.kind == Op::Kind::join || (!op.is_message() && op.device == device);
    return device != kHost && std::isfinite(op.serial_seconds) && (op.device == device || op.source == device);
  };
  return std::ranges::all_of(graph.ops, is_local) &&
         length_of(graph, one_after_another(graph)) <= seconds_of(graph, machine, simulate(graph, machine));
}

}  // namespace weft::plan
