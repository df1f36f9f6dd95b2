#include "exec/run.hpp"

#include <future>
#include <utility>

#include "cuda/device.hpp"

namespace weft::exec {

using plan::Op;

Run::Run(const std::vector<std::byte*>& arrays, const Program& program, PlanMemory& shared)
    : program_(program), shared_(shared), machine_(shared.context->machine()), buffers_(plan::unit_buffer(machine_)) {
  static std::byte unit{1};
  buffers_.push_back(&unit);
  buffers_.append_range(arrays);
}

void Run::begin() {
  for (int device = 0; device < machine_.size(); ++device) {
    buffers_[plan::kept_buffer(device)] = shared_.kept[device].get();
    buffers_[plan::arena_buffer(device)] = shared_.workspace->block(device);
    if (shared_.workspace->size(device) < program_.graph.needs[device].bytes()) {
      fail(std::make_exception_ptr(Error(ErrorCode::out_of_memory, "the plan has lost its workspace")));
    }
  }
  *not_finite() = 0;
  shared_.timeline.assign(program_.graph.ops.size(), {});
}

void Run::end() {
  all_finite_ = *not_finite() == 0;
  shared_.workspace->end_turn();
  const std::scoped_lock lock(mutex_);
  done_ = true;
  ended_.notify_all();
}

void Run::enqueue(void* stream) {
  const auto current = cuda::make_current(machine_.devices[program_.graph.ops.front().device].gpu);
  auto turn = shared_.workspace->hold_turn();
  stream_ = stream;
  waits_for_tasks_ = false;
  begin();
  run_ranges();
  driver_ = std::jthread([this, wait = cuda::mark(stream)] {
    try {
      wait();
    } catch (...) {
      fail(std::current_exception());
    }
    end();
  });
  static_cast<void>(turn.release());  // NOLINT(bugprone-unused-return-value): the thread ends it
}

void Run::complete(void* stream) {
  stream_ = program_.stream ? program_.stream.get() : stream;
  if (!program_.graph.is_serial) prepare();
  const auto turn = shared_.workspace->hold_turn();
  begin();
  run_ranges();
  all_finite_ = *not_finite() == 0;
  done_ = true;
}

void Run::submit() {
  prepare();
  shared_.workspace->take_turn([this] {
    begin();
    if (program_.graph.loop_end == 0) return hand_to_starpu(0, program_.graph.ops.size(), [this] { end(); });
    // One submission must be cleared away before the next, which StarPU's own threads cannot do.
    const std::scoped_lock lock(mutex_);
    driver_ = std::jthread([this] {
      run_ranges();
      end();
    });
  });
}

void Run::run_ranges() {
  const plan::Graph& graph = program_.graph;
  std::byte* const bank = buffers_[graph.rounds.buffer];
  Engine& engine = shared_.context->engine();
  if (!program_.graph.is_serial) engine.begin_run(has_spare_workers());
  try {
    graph.for_each_range([&](std::size_t begin, std::size_t end, Round round) {
      round_ = round;
      buffers_[graph.rounds.buffer] = bank + bank_offset();
      if (program_.graph.is_serial) {
        run_here(begin, end);
      } else {
        const auto done = std::make_shared<std::promise<void>>();
        const std::future<void> ended = done->get_future();
        hand_to_starpu(begin, end, [done] { done->set_value(); });
        ended.wait();
      }
      return !is_cancelled();
    });
  } catch (...) {
    fail(std::current_exception());
  }
  if (!program_.graph.is_serial) engine.end_run(has_spare_workers());
}

void Run::run_here(std::size_t begin, std::size_t end) {
  const std::vector<Op>& ops = program_.graph.ops;
  const int gpu = machine_.devices[ops.front().device].gpu;
  const auto current = gpu < 0 ? nullptr : cuda::make_current(gpu);
  for (std::size_t index = begin; index < end; ++index) {
    if (ops[index].kind == Op::Kind::join) continue;
    shared_.timeline[index].begin = starpu::Clock::now();
    ops[index].kind == Op::Kind::task ? run_task(index, 0, stream_) : transfer_here(index);
    if (gpu >= 0 && waits_for_tasks_) cuda::synchronize(stream_);
    shared_.timeline[index].end = starpu::Clock::now();
    done_seconds_ += ops[index].seconds;
  }
}

void Run::transfer_here(std::size_t index) {
  if (is_cancelled()) return;
  const host::StagedCopy ends = ends_of(program_.graph.ops[index]);
  if (!is_short_run(ends.shape)) {
    // A plan for pinned arrays may be given pageable ones.
    prepare();
    if (host::Stager* stager = stagers_[index]) {
      if (const std::exception_ptr failure = stager->copy(ends).get()) fail(failure);
      return;
    }
  }
  cuda::transfer(ends.shape, ends.from.base + ends.from.offset, ends.to.base + ends.to.offset, stream_);
}

void Run::prepare() {
  const std::vector<Op>& ops = program_.graph.ops;
  if (!stagers_.empty()) return;
  // Asked for each buffer once, and here, where an error can still reach the caller.
  std::map<int, bool> is_pinned;
  const auto dma_reaches = [&](const Operand& operand) {
    if (operand.buffer <= plan::unit_buffer(machine_)) return operand.buffer < plan::unit_buffer(machine_);
    const auto [entry, added] = is_pinned.try_emplace(operand.buffer);
    if (added) entry->second = cuda::residence_of(buffers_[operand.buffer]) == cuda::Residence::pinned;
    return entry->second;
  };
  for (const Op& op : ops) {
    const int from_gpu = machine_.devices[op.source].gpu;
    const int to_gpu = machine_.devices[op.device].gpu;
    bool staged = op.kind == Op::Kind::transfer && (op.source == machine_.disk || op.device == machine_.disk);
    if (!staged && op.kind == Op::Kind::transfer && (from_gpu >= 0 || to_gpu >= 0)) {
      const auto& [from, to, shape] = op.copy();
      staged = op.prefers_staging || needs_staging(shape, to_gpu < 0) || (from_gpu < 0 && !dma_reaches(from)) ||
               (to_gpu < 0 && !dma_reaches(to));
    }
    stagers_.push_back(staged ? &shared_.context->engine().stager(from_gpu >= 0 ? from_gpu : to_gpu) : nullptr);
  }
}

void Run::hand_to_starpu(std::size_t begin, std::size_t end, const std::function<void()>& done) {
  Engine& engine = shared_.context->engine();
  const bool is_wide = has_spare_workers();
  engine.begin_run(is_wide);
  submission_.emplace([this] { return is_cancelled(); },
                      [this, begin](std::size_t node) { done_seconds_ += program_.graph.ops[begin + node].seconds; });
  for (std::size_t index = begin; index < end; ++index) {
    const Op& op = program_.graph.ops[index];
    starpu::Span& span = shared_.timeline[index];
    std::vector<int> after;
    for (const int earlier : op.after) {
      if (std::cmp_greater_equal(earlier, begin)) after.push_back(earlier - static_cast<int>(begin));
    }
    if (op.kind == Op::Kind::task) {
      const auto body = [this, index](int lane, void* stream) { run_task(index, lane, stream); };
      submission_->add_task(is_wide ? shared_.context->all_cores() : shared_.context->site(op.device), body, after,
                            span);
    } else if (op.kind == Op::Kind::transfer) {
      add_transfer(op, stagers_[index], after, span);
    } else if (op.is_message()) {
      // Even a run that has failed sends and receives, or the other ranks would wait for ever.
      const auto& [at, unused, shape] = op.copy();
      auto& message = messages_[index] =
          shared_.context->ranks()->prepare({op.kind == Op::Kind::send, op.peer, op.tag,
                                             buffers_[at.buffer] + at.offset, shape.width, shape.extent, shape.from});
      submission_->add_host_stage([&message](const std::function<void()>& ended) { message->start(ended); }, after,
                                  span);
    } else {
      submission_->add_join(after, span);
    }
  }
  submission_->start([done, &engine, is_wide] {
    engine.end_run(is_wide);
    done();
  });
}

host::StagedCopy Run::ends_of(const Op& op) const {
  const auto end_of = [&](const Operand& operand, int device) {
    // A bank in a file moves on by its offset.
    const Index moved = device == machine_.disk && operand.buffer == program_.graph.rounds.buffer ? bank_offset() : 0;
    return host::StagedCopy::End{buffers_[operand.buffer] - moved, operand.offset + moved, machine_.devices[device].gpu,
                                 device == machine_.disk};
  };
  return {op.copy().shape, end_of(op.copy().from, op.source), end_of(op.copy().to, op.device)};
}

void Run::add_transfer(const Op& op, host::Stager* stager, const std::vector<int>& after, starpu::Span& span) {
  const host::StagedCopy ends = ends_of(op);
  if (stager == nullptr) {
    const Context& context = *shared_.context;
    return submission_->add_transfer(ends.shape, ends.from.base + ends.from.offset, context.site(op.source),
                                     ends.to.base + ends.to.offset, context.site(op.device), after, span);
  }
  const auto stage = [this, stager, ends](const std::function<void()>& done) {
    if (is_cancelled()) return done();
    stager->copy(ends, [this, done](const std::exception_ptr& failure) {
      if (failure) fail(failure);
      done();
    });
  };
  span.lane = kStagedLane;
  submission_->add_host_stage(stage, after, span);
}

void Run::run_task(std::size_t index, int lane, void* stream) noexcept {
  if (is_cancelled()) return;
  const int device = program_.graph.ops[index].device;
  const plan::Needs& needs = program_.graph.needs[device];
  std::byte* scratch =
      buffers_[plan::arena_buffer(device)] + needs.arena + lane % needs.lanes * (needs.scratch + needs.work);
  try {
    program_.routines[index]({buffers_, scratch, scratch + needs.scratch, not_finite(), stream, round_});
  } catch (...) {
    fail(std::current_exception());
  }
}

void Run::fail(const std::exception_ptr& failure) {
  if (!failed_.exchange(true)) failure_ = failure;
}

bool Run::is_cancelled() const { return failed_ || std::atomic_ref(*not_finite()) != 0; }

void Run::cancel() {
  const std::scoped_lock lock(mutex_);
  if (!done_) fail(std::make_exception_ptr(Error(ErrorCode::cancelled, "the run was cancelled")));
}

bool Run::wait_for(double seconds) {
  std::unique_lock lock(mutex_);
  return ended_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return done_; });
}

void Run::wait() {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return done_; });
}

bool Run::outcome() const {
  if (failure_) std::rethrow_exception(failure_);
  return all_finite_;
}

}  // namespace weft::exec
