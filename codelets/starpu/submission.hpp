// One run of a task graph, handed to StarPU.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "spec/copy.hpp"

namespace weft::starpu {

using Clock = std::chrono::steady_clock;

struct Span {
  Clock::time_point begin;
  Clock::time_point end;
  int lane = 0;  ///< which of the device's workers
};

/// A memory node and the workers on it.
struct Site {
  unsigned node = 0;
  bool is_gpu = false;
  std::vector<int> workers;
  std::vector<std::uint32_t> worker_mask;
};

/// Nodes are numbered as they are added, and depend only on earlier ones. No callback may throw.
class Submission {
 public:
  using Body = std::function<void(int lane, void* stream)>;
  using HostStage = std::function<void(std::function<void()> done)>;

  /// Transfers are skipped once `cancelled` returns true. `ended` is told of each node.
  Submission(std::function<bool()> cancelled, std::function<void(std::size_t node)> ended);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  /// Not from one of StarPU's threads, nor between `start` and its `done`.
  ~Submission();

  void add_task(const Site& site, Body body, const std::vector<int>& after, Span& span);
  void add_transfer(const CopyShape& shape, const std::byte* from, const Site& source, std::byte* to,
                    const Site& target, const std::vector<int>& after, Span& span);
  /// Work for other threads: `stage` hands it over without blocking, and they call `done`.
  void add_host_stage(HostStage stage, const std::vector<int>& after, Span& span);
  void add_join(const std::vector<int>& after, Span& span);

  /// `done` is called once all nodes have ended.
  void start(std::function<void()> done);

 private:
  struct Node;
  Node& add(const std::vector<int>& after, Span& span);

  std::function<bool()> cancelled_;
  std::function<void(std::size_t)> ended_;
  std::function<void()> done_;
  std::vector<std::unique_ptr<Node>> nodes_;
};

}  // namespace weft::starpu
