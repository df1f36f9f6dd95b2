#include "api/copying.hpp"
#include "api/plan_state.hpp"
#include "cuda/device.hpp"

namespace weft {
namespace detail {
namespace {

bool is_aligned_as(const Input& given, const Input& planned) {
  for (std::size_t piece = 0; piece < given.pieces.size(); ++piece) {
    if (misalignment(given.pieces[piece].view) > misalignment(planned.pieces[piece].view)) return false;
  }
  return true;
}

/// The plan's arrays, with the first few inputs and outputs replaced.
std::vector<Bound> rebound(const PlanState& plan, std::span<const Input> inputs, std::span<const Output> outputs) {
  std::vector<Bound> arrays = plan.arrays;
  for (Bound& bound : arrays) {
    if (bound.kind == Bound::Kind::input && !inputs.empty()) {
      bound.array = held_here(inputs.front());
      inputs = inputs.subspan(1);
    } else if (bound.kind == Bound::Kind::output && !outputs.empty()) {
      bound.array = held_here(outputs.front());
      outputs = outputs.subspan(1);
    }
  }
  if (!inputs.empty() || !outputs.empty()) reject("the plan has fewer arrays than were given");
  return arrays;
}

/// The buffers of a run, once it is sure that the plan holds for these arrays.
std::vector<std::byte*> addresses_for(const PlanState& plan, const std::vector<Bound>& arrays) {
  if (!plan.executable.program) reject("a plan from a dry run cannot run");
  if (!plan.is_set_up) reject("the plan has no kernel, since the last that it was given was refused");
  std::vector<std::byte*> addresses;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const auto& [kind, role, array] = arrays[index];
    const Input& planned = plan.arrays[index].array;
    if (!same_layout(array, planned))
      reject("the " + role + " differs in shape, type, strides or location from the plan's");
    if (kind != Bound::Kind::constant) check_addresses(array, role, *plan.executable.memory.context);
    if (plan.reads_pairs && !is_aligned_as(array, planned)) {
      reject(
          "the plan's real array on the GPU was aligned to a complex number, but this one is not; plan with this one");
    }
    append_addresses(array, planned, addresses);
  }
  if (plan.aliasing != plan::Aliasing::overlapping && aliasing_of(arrays, plan.line_axis) != plan.aliasing) {
    reject(plan.aliasing == plan::Aliasing::none ? "the plan is out of place, but these arrays overlap"
                                                 : "the plan is in place, but these arrays are not");
  }
  return addresses;
}

}  // namespace

struct JobState {
  JobState(std::shared_ptr<PlanState> of, std::span<const Input> inputs, std::span<const Output> outputs)
      : plan(std::move(of)),
        arrays(rebound(*plan, inputs, outputs)),
        run(addresses_for(*plan, arrays), *plan->executable.program, plan->executable.memory) {}

  void wait_for_streams() const {
    for (const Bound& bound : arrays) {
      if (bound.kind != Bound::Kind::constant) wait_for_default_streams(bound.array);
    }
  }

  void throw_if_failed() const {
    if (!run.outcome())
      report_non_finite(arrays, Bound::Kind::input, plan->precision, *plan->executable.memory.context);
  }

  std::shared_ptr<PlanState> plan;
  std::vector<Bound> arrays;
  exec::Run run;
};

namespace {

/// Whether a blocking run does all its work on the caller's thread and stream.
bool keeps_to_caller(const exec::Program& program) { return program.graph.is_serial && !program.stream; }

/// Whether the plan's tasks can go straight on the stream.
bool can_enqueue(const PlanState& plan, const CudaStream& stream) {
  const exec::Program& program = *plan.executable.program;
  return keeps_to_caller(program) &&
         plan.executable.memory.context->machine().devices[program.graph.ops.front().device].gpu == stream.gpu;
}

void wait_for(const CudaStream& stream) {
  const auto current = cuda::make_current(stream.gpu);
  cuda::synchronize(stream.handle);
}

void run_on_ranks(Ranks& ranks, const std::shared_ptr<PlanState>& plan, std::span<const Input> inputs,
                  std::span<const Output> outputs, const std::optional<CudaStream>& stream) {
  std::optional<JobState> job;
  agree(ranks, [&] {
    job.emplace(plan, inputs, outputs).run.prepare();
    if (stream) wait_for(*stream);
    job->wait_for_streams();
  });
  bool is_finite = true;
  agree(ranks, [&] {
    job->run.complete();
    is_finite = job->run.outcome();
  });
  if (!ranks.any(!is_finite)) return;
  // The rank that holds the value need not be one that met it.
  const exec::Context& context = *plan->executable.memory.context;
  agree(ranks, [&] { name_non_finite(job->arrays.front().array, "input", plan->precision, context); });
  agree(ranks, [&] { report_non_finite(job->arrays, Bound::Kind::input, plan->precision, context); });
}

void run(const std::shared_ptr<PlanState>& plan, std::span<const Input> inputs, std::span<const Output> outputs,
         const std::optional<CudaStream>& stream = {}) {
  if (Ranks* ranks = plan->executable.memory.context->ranks())
    return run_on_ranks(*ranks, plan, inputs, outputs, stream);
  JobState job(plan, inputs, outputs);
  const bool enqueues = stream && can_enqueue(*plan, *stream);
  if (stream && !enqueues) wait_for(*stream);
  if (!keeps_to_caller(*plan->executable.program)) job.wait_for_streams();
  job.run.complete(enqueues ? stream->handle : nullptr);
  job.throw_if_failed();
}

Job submit(const std::shared_ptr<PlanState>& plan, std::span<const Input> inputs, std::span<const Output> outputs,
           const std::optional<CudaStream>& stream = {}) {
  if (plan->executable.memory.context->ranks() != nullptr) reject("a plan across ranks can be run, but not submitted");
  auto job = std::make_unique<JobState>(plan, inputs, outputs);
  if (stream && can_enqueue(*plan, *stream)) {
    job->run.enqueue(stream->handle);
    return Job(std::move(job));
  }
  if (stream) wait_for(*stream);
  job->wait_for_streams();
  job->run.submit();
  if (stream) job->run.wait();
  return Job(std::move(job));
}

}  // namespace
}  // namespace detail

Job::Job(std::unique_ptr<detail::JobState> state) : state_(std::move(state)) {}
Job::Job(Job&& other) noexcept = default;

Job& Job::operator=(Job&& other) noexcept {
  Job replaced(std::move(other));
  std::swap(state_, replaced.state_);
  return *this;
}

Job::~Job() {
  if (state_) state_->run.wait();
}

bool Job::done() const { return wait_for(0); }
bool Job::wait_for(double seconds) const { return state_->run.wait_for(seconds); }
double Job::progress() const { return state_->run.progress(); }
void Job::cancel() const { state_->run.cancel(); }

void Job::wait() {
  state_->run.wait();
  state_->throw_if_failed();
}

Plan::Plan(std::shared_ptr<detail::PlanState> state) : state_(std::move(state)) {}

void Plan::run() const { detail::run(state_, {}, {}); }
void Plan::run(const Input& in, const Output& out) const { detail::run(state_, {&in, 1}, {&out, 1}); }
void Plan::run_on(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                  std::optional<CudaStream> stream) const {
  detail::run(state_, inputs, outputs, stream);
}

Job Plan::submit() const { return detail::submit(state_, {}, {}); }
Job Plan::submit(const Input& in, const Output& out) const { return detail::submit(state_, {&in, 1}, {&out, 1}); }
Job Plan::submit_on(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                    std::optional<CudaStream> stream) const {
  return detail::submit(state_, inputs, outputs, stream);
}

void Plan::set_kernel(const Input& kernel, std::optional<CudaStream> stream) const {
  if (!state_->takes_kernels || !state_->executable.program)
    detail::reject("only a convolution or a correlation that can run takes another kernel");
  std::vector<detail::Bound> arrays = state_->arrays;
  if (!detail::same_layout(kernel, arrays.front().array))
    detail::reject("the kernel differs in shape, type, strides or location from the plan's");
  detail::check_addresses(kernel, "kernel", *state_->executable.memory.context);
  arrays.front().array = kernel;
  if (stream) detail::wait_for(*stream);
  detail::set_up(*state_, arrays);
}

void detail::set_up(PlanState& plan, const std::vector<Bound>& arrays) {
  const exec::Context& context = *plan.executable.memory.context;
  std::vector<std::byte*> addresses;
  plan.is_set_up = false;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const auto& [kind, role, array] = arrays[index];
    append_addresses(array, plan.arrays[index].array, addresses);
    if (kind != Bound::Kind::constant) continue;
    wait_for_default_streams(array);
    if (plan.has_idle_taps) name_non_finite(array, role, plan.precision, context);
  }
  if (!plan.executable.set_up(addresses)) report_non_finite(arrays, Bound::Kind::constant, plan.precision, context);
  plan.is_set_up = true;
}

std::string Plan::describe() const { return state_->executable.blueprint.description; }
double Plan::predicted_seconds() const { return state_->executable.blueprint.seconds; }
Stats Plan::stats() const { return detail::stats_of(state_->executable); }

}  // namespace weft
