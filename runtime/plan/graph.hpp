// The planner's result: tasks and transfers, and the order among them.
#pragma once

#include <algorithm>
#include <vector>

#include "plan/rounds.hpp"
#include "plan/schedule.hpp"
#include "spec/backend.hpp"

namespace weft::plan {

struct Op {
  enum class Kind {
    task,
    transfer,
    send,     ///< the source of a Copy, to another rank
    receive,  ///< into the same
    join,     ///< does nothing; it stands for a long list of dependencies
  };
  Kind kind = Kind::join;
  int device = kHost;       ///< that runs the task, or receives the transfer
  int source = kHost;       ///< of a transfer
  std::vector<Step> steps;  ///< a transfer or a message has one Copy
  std::vector<int> after;   ///< earlier ops
  double seconds = 0;       ///< predicted, with nothing else on its worker or link

  double contended_seconds = 0;  ///< of a transfer, while its link carries traffic the other way
  double serial_seconds = 0;     ///< on the caller's thread
  bool prefers_staging = false;  ///< of a transfer, as in TransferCost

  int peer = 0;  ///< of a message
  Index tag = 0;

  [[nodiscard]] bool is_message() const { return kind == Kind::send || kind == Kind::receive; }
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
  Rounds rounds;
  /// Ops [loop_begin, loop_end) run once for each round, after all before them and before all that follow.
  std::size_t loop_begin = 0;
  std::size_t loop_end = 0;
  bool is_staged = false;  ///< some transfer has an end in pageable memory
  bool is_serial = false;  ///< a blocking run does the ops one after another on the caller's thread

  [[nodiscard]] Index runs_of(std::size_t op) const { return op >= loop_begin && op < loop_end ? rounds.count() : 1; }
  [[nodiscard]] bool has_transfers() const { return std::ranges::count(ops, Op::Kind::transfer, &Op::kind) > 0; }
  /// Predicted, summed over all ops and rounds.
  [[nodiscard]] double work_seconds() const;

  /// Calls `visit(begin, end, round)` for each range of ops in turn, until that returns false. A range starts when the
  /// one before has ended, so dependencies on earlier ranges need no heed.
  template <class Visit>
  void for_each_range(Visit visit) const {
    bool goes_on = loop_begin == 0 || visit(std::size_t{0}, loop_begin, Round{});
    for (Index number = 0; goes_on && loop_end > 0 && number < rounds.count(); ++number)
      goes_on = visit(loop_begin, loop_end, rounds.at(number));
    if (goes_on && loop_end < ops.size()) visit(loop_end, ops.size(), Round{});
  }
};

/// Each schedule starts when the one before has ended, apart from the messages of an overlapped exchange.
Graph build_graph(const std::vector<Schedule>& schedules, const Machine& machine, const Rounds& rounds = {});

}  // namespace weft::plan
