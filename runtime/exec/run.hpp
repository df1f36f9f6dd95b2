// One run of a program on the user's arrays.
#pragma once

#include <condition_variable>
#include <map>
#include <optional>
#include <thread>

#include "exec/program.hpp"
#include "exec/workspace.hpp"

namespace weft::exec {

/// What the runs of one plan have in common. They use it only during their turn in the workspace.
struct PlanMemory {
  std::shared_ptr<Context> context;
  std::shared_ptr<Workspace> workspace;
  std::vector<std::shared_ptr<std::byte>> kept;  ///< by device
  std::shared_ptr<std::byte> not_finite;         ///< an int that every device can write
  std::vector<starpu::Span> timeline;            ///< of the latest run, by op
};

/// Marks the span of a transfer that went through a stager.
inline constexpr int kStagedLane = -1;

class Run {
 public:
  /// `arrays` are the addresses of the user's buffers. The other arguments outlive the run.
  Run(const std::vector<std::byte*>& arrays, const Program& program, PlanMemory& shared);

  /// Does all that can fail before the first task. The ways to start a run call it if the caller has not.
  void prepare();

  /// Returns at once.
  void submit();

  /// Submits and waits, or does a serial program on this thread; on a GPU, on `stream` unless it has its own.
  void complete(void* stream = nullptr);
  /// Puts a serial program with no transfers on a stream of its GPU, once it is this run's turn.
  void enqueue(void* stream);

  bool wait_for(double seconds);
  void wait();
  void cancel();
  [[nodiscard]] double progress() const { return done_seconds_ / program_.work_seconds; }

  /// Once the run is done: throws what went wrong, or returns whether all was finite.
  [[nodiscard]] bool outcome() const;

 private:
  void begin();
  void end();
  /// Runs each range of the graph in turn, and waits for it.
  void run_ranges();
  void run_here(std::size_t begin, std::size_t end);
  void transfer_here(std::size_t index);
  [[nodiscard]] host::StagedCopy ends_of(const plan::Op& op) const;
  void hand_to_starpu(std::size_t begin, std::size_t end, const std::function<void()>& done);
  void add_transfer(const plan::Op& op, host::Stager* stager, const std::vector<int>& after, starpu::Span& span);
  void run_task(std::size_t index, int lane, void* stream) noexcept;
  void fail(const std::exception_ptr& failure);
  [[nodiscard]] Index bank_offset() const { return round_.first * program_.graph.rounds.member_bytes; }
  /// All the tasks of such a run are the host's.
  [[nodiscard]] bool has_spare_workers() const {
    return program_.graph.needs[plan::kHost].lanes > machine_.devices[plan::kHost].lanes();
  }
  [[nodiscard]] bool is_cancelled() const;
  [[nodiscard]] int* not_finite() const { return reinterpret_cast<int*>(shared_.not_finite.get()); }

  const Program& program_;
  PlanMemory& shared_;
  const plan::Machine& machine_;
  std::vector<std::byte*> buffers_;
  std::vector<host::Stager*> stagers_;                               ///< by op: null where StarPU's own transfers serve
  std::map<std::size_t, std::unique_ptr<Ranks::Message>> messages_;  ///< by op
  std::optional<starpu::Submission> submission_;

  std::mutex mutex_;
  std::condition_variable ended_;
  bool done_ = false;
  bool all_finite_ = true;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  Round round_;
  void* stream_ = nullptr;
  bool waits_for_tasks_ = true;
  std::atomic<double> done_seconds_ = 0;
  std::jthread driver_;  ///< of a submitted run with a loop, or an enqueued one
};

}  // namespace weft::exec
