#include "weft/stream.hpp"

#include <condition_variable>
#include <thread>
#include <utility>

#include "api/binder.hpp"
#include "api/chain_builder.hpp"

namespace weft {
namespace detail {

class StreamState {
 public:
  /// Frame n takes slot n modulo their number.
  struct Slot {
    Array in;
    Array out;
    Plan plan;
    std::optional<Job> job;
  };

  StreamState(StreamOptions options, std::vector<Slot> slots)
      : options_(std::move(options)),
        slots_(std::move(slots)),
        source_([this] { feed(); }),
        sink_([this] { drain(); }) {}
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;
  ~StreamState() { cancel(); }

  void cancel() { stop(std::make_exception_ptr(Error(ErrorCode::cancelled, "the stream was cancelled"))); }

  void wait() {
    for (std::jthread* thread : {&source_, &sink_}) {
      if (thread->joinable()) thread->join();
    }
    // The frames that were under way may lie in the source's own memory.
    for (Slot& slot : slots_) slot.job.reset();
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Change>
  void announce(Change change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  /// Returns false if the stream has stopped.
  template <class Condition>
  bool await(Condition condition) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopped_ || condition(); });
    return !stopped_;
  }

  void stop(const std::exception_ptr& failure) {
    announce([&] {
      if (!std::exchange(stopped_, true)) failure_ = failure;
    });
  }

  Slot& slot_of(Index number) { return slots_[number % std::ssize(slots_)]; }

  void feed() {
    std::exception_ptr failure;
    try {
      for (Index number = 0; await([&] { return number - drained_ < std::ssize(slots_); }); ++number) {
        Slot& slot = slot_of(number);
        ConstView frame = slot.in.view();
        frame.data = options_.source(number, slot.in.view());
        if (frame.data == nullptr) break;
        slot.job = slot.plan.submit(frame, slot.out);
        announce([&] { ++fed_; });
      }
    } catch (...) {
      failure = std::current_exception();
    }
    announce([&] { source_outcome_ = failure; });
  }

  void drain() {
    try {
      for (Index number = 0; await([&] { return number < fed_ || source_outcome_; }); ++number) {
        if (number == fed_) return stop(*source_outcome_);
        Slot& slot = slot_of(number);
        slot.job->wait();
        if (!await([] { return true; })) return;
        options_.sink(number, slot.out.view());
        announce([&] { ++drained_; });
      }
    } catch (...) {
      stop(std::current_exception());
    }
  }

  StreamOptions options_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<Index> fed_ = 0;
  Index drained_ = 0;
  std::optional<std::exception_ptr> source_outcome_;  ///< once it has ended
  bool stopped_ = false;
  std::exception_ptr failure_;
  std::jthread source_;
  std::jthread sink_;
};

}  // namespace detail

Stream::Stream(std::unique_ptr<detail::StreamState> state) : state_(std::move(state)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

void Stream::cancel() const { state_->cancel(); }
void Stream::wait() { state_->wait(); }

Stream Runtime::stream(const Pipeline& pipeline, const StreamOptions& options) const {
  constexpr int kDeepest = 1024;
  state_->require_alone("a stream");
  if (state_->dry) detail::reject("a dry run cannot stream");
  if (!options.source || !options.sink) detail::reject("a stream needs a source and a sink");
  if (options.depth < 1 || options.depth > kDeepest)
    detail::reject("a stream's depth is 1 to " + std::to_string(kDeepest));
  const ConstView result = pipeline.result_of(options.shape, options.type);
  const detail::ChainBuilder chain(pipeline, options.shape, options.type, all_axes(options.shape.size()),
                                   precision_of(options.type));
  // Each frame goes whole to one device with a memory of its own, or else to the cores.
  std::vector<int> devices;
  const plan::Machine& machine = state_->context->machine();
  for (int device = plan::kHost + 1; device < machine.memories(); ++device) {
    if (machine.devices[device].is_gpu() ? chain.runs_on_gpus : chain.runs_on_cores) devices.push_back(device);
  }
  if (devices.empty()) devices.push_back(plan::kHost);
  std::vector<detail::StreamState::Slot> slots;
  for (int left = options.depth; left > 0; --left) {
    for (const int device : devices) {
      const Array in = Array::pinned(options.shape, options.type);
      const Array out = Array::pinned(result.shape, result.type);
      slots.push_back(
          {in, out, detail::plan_pipeline(*state_, pipeline, in, out, {.device = device, .siblings = left})});
    }
  }
  return Stream(std::make_unique<detail::StreamState>(options, std::move(slots)));
}

}  // namespace weft
