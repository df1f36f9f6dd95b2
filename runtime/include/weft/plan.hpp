#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/view.hpp"

namespace weft {

namespace detail {
struct PlanState;
struct JobState;
}  // namespace detail

struct DeviceStats {
  std::string name;
  Index tasks = 0;
  double busy_seconds = 0;  ///< summed over its workers
  Index bytes_in = 0;
  Index bytes_out = 0;
  Index memory = 0;  ///< the most that the plan holds there, apart from the caller's arrays
};

struct LinkStats {
  std::string from;
  std::string to;
  Index bytes = 0;
};

/// A task or a transfer, in seconds from the start of the run.
struct Event {
  std::string name;
  std::string track;  ///< the worker, or the link
  double begin = 0;
  double end = 0;
  Index bytes = 0;
};

struct Stats {
  bool predicted = false;  ///< the times come from the cost model, since the plan has not run
  double seconds = 0;
  std::vector<DeviceStats> devices;
  std::vector<LinkStats> links;
  std::vector<Event> events;  ///< of the iterations or batches of a job, only the last
};

/// A cudaStream_t of the caller's.
struct CudaStream {
  int gpu = 0;
  void* handle = nullptr;
};

/// A submitted run. Its arrays must stay alive and untouched until it ends. Destroying it waits, and drops any error.
class [[nodiscard]] Job {
 public:
  explicit Job(std::unique_ptr<detail::JobState> state);
  Job(Job&& other) noexcept;
  Job& operator=(Job&& other) noexcept;
  ~Job();

  [[nodiscard]] bool done() const;

  /// Waits for at most this long, and returns whether it is done.
  [[nodiscard]] bool wait_for(double seconds) const;
  /// The share of the work that is done, from 0 to 1.
  [[nodiscard]] double progress() const;
  /// From any thread. Tasks that have not started are skipped, and the run fails with `cancelled` unless it was done.
  void cancel() const;
  /// Throws if the run failed.
  void wait();

 private:
  std::unique_ptr<detail::JobState> state_;
};

/// A job that is ready to run, any number of times and from any thread. Runs of one plan take turns, in the order in
/// which they were asked for. It keeps its runtime alive.
///
/// A run first waits for the default CUDA stream of each GPU that holds one of its arrays. After a failure the input is
/// intact, unless a device failed during a transform in place, and the output's contents are unspecified.
class Plan {
 public:
  explicit Plan(std::shared_ptr<detail::PlanState> state);
  Plan(Plan&& other) noexcept = default;
  Plan& operator=(Plan&& other) noexcept = default;
  ~Plan() = default;

  /// On the arrays that it was planned with.
  void run() const;
  Job submit() const;

  /// On other arrays with the same shapes, types, strides and locations, that overlap each other in the same way.
  void run(const Input& in, const Output& out) const;
  Job submit(const Input& in, const Output& out) const;

  /// The same for a plan with more arrays, in the order in which it was given them. Those left out stay as planned.
  ///
  /// With a stream, the run comes after the work on it, and before what is put on it once the call has returned. If the
  /// plan works on that GPU alone, `submit_on` only enqueues it there; otherwise it returns when the run is done.
  void run_on(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
              std::optional<CudaStream> stream = {}) const;
  Job submit_on(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                std::optional<CudaStream> stream = {}) const;

  /// Gives a convolution or a correlation another kernel of the same layout, for the runs that are asked for later.
  /// After a failure it needs a kernel again.
  void set_kernel(const Input& kernel, std::optional<CudaStream> stream = {}) const;

  /// The passes and their boxes, in words.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] double predicted_seconds() const;

  /// Of the latest run, once it has ended; a prediction before the first.
  [[nodiscard]] Stats stats() const;

 private:
  friend struct detail::PlanState;

  std::shared_ptr<detail::PlanState> state_;
};

}  // namespace weft
