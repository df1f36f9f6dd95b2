#include "api/arguments.hpp"
#include "api/copying.hpp"
#include "api/plan_state.hpp"

namespace weft {
namespace detail {
namespace {

bool is_aligned_as(const Input& given, const Input& planned) {
  for (std::size_t piece = 0; piece < given.pieces.size(); ++piece) {
    if (misalignment(given.pieces[piece].view) > misalignment(planned.pieces[piece].view)) return false;
  }
  return true;
}

/// The buffers of a run, once it is sure that the plan holds for these arrays.
std::vector<std::byte*> addresses_for(const PlanState& plan, const Input& in, const Input& out) {
  if (!plan.executable.program) reject("a plan from a dry run cannot run");
  const Input planned_out = plan.out;
  if (!same_layout(in, plan.in)) reject("the input differs in shape, type, strides or location from the plan's");
  if (!same_layout(out, planned_out)) reject("the output differs in shape, type, strides or location from the plan's");
  check_addresses(in, "input", *plan.executable.memory.context);
  check_addresses(out, "output", *plan.executable.memory.context);
  if (plan.aliasing != plan::Aliasing::overlapping && aliasing_of(in, out, plan.line_axis) != plan.aliasing) {
    reject(plan.aliasing == plan::Aliasing::none ? "the plan is out of place, but these arrays overlap"
                                                 : "the plan is in place, but these arrays are not");
  }
  if (plan.line_axis >= 0 && !(is_aligned_as(in, plan.in) && is_aligned_as(out, planned_out))) {
    reject("the plan's real array on the GPU was aligned to a complex number, but this one is not; plan with this one");
  }
  std::vector<std::byte*> addresses(plan.kernel_pieces);
  append_addresses(in, plan.in, addresses);
  append_addresses(out, planned_out, addresses);
  return addresses;
}

}  // namespace

struct JobState {
  JobState(std::shared_ptr<PlanState> of, const Input& in, const Output& out)
      : plan(std::move(of)),
        input(in),
        addresses(addresses_for(*plan, in, out)),
        run(addresses, *plan->executable.program, plan->executable.memory) {}

  void throw_if_failed() const {
    if (run.outcome()) return;
    report_non_finite(input, "input", precision_of(plan->out.type()), *plan->executable.memory.context);
  }

  std::shared_ptr<PlanState> plan;
  Input input;
  std::vector<std::byte*> addresses;
  exec::Run run;
};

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

bool Job::done() const { return state_->run.is_done(); }

void Job::wait() {
  state_->run.wait();
  state_->throw_if_failed();
}

Plan::Plan(std::shared_ptr<detail::PlanState> state) : state_(std::move(state)) {}

void Plan::run() const { run(state_->in, state_->out); }
Job Plan::submit() const { return submit(state_->in, state_->out); }

void Plan::run(const Input& in, const Output& out) const {
  detail::JobState job(state_, in, out);
  // A serial program runs on the default stream itself.
  if (!state_->executable.program->is_serial) {
    detail::wait_for_default_streams(in);
    detail::wait_for_default_streams(out);
  }
  job.run.complete();
  job.throw_if_failed();
}

Job Plan::submit(const Input& in, const Output& out) const {
  auto job = std::make_unique<detail::JobState>(state_, in, out);
  detail::wait_for_default_streams(in);
  detail::wait_for_default_streams(out);
  job->run.submit();
  return Job(std::move(job));
}

std::string Plan::describe() const { return state_->executable.blueprint.description; }
double Plan::predicted_seconds() const { return state_->executable.blueprint.seconds; }
Stats Plan::stats() const { return detail::stats_of(state_->executable); }

}  // namespace weft
