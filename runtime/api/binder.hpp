// Gathers the caller's arrays for one plan, and makes it.
#pragma once

#include "api/plan_state.hpp"
#include "api/runtime_state.hpp"

namespace weft::detail {

/// Limits a plan to some of the runtime's devices, and to a share of their memory.
struct Confinement {
  bool cores = true;
  bool gpus = true;
  int device = -1;   ///< the only one, if not negative
  int siblings = 0;  ///< this plan and those still to be made that are to run beside it; 0 if it takes turns as usual
};

class Binder {
 public:
  explicit Binder(const RuntimeState& runtime) : runtime_(runtime), buffers_(*runtime.context) {
    exec::Engine::check_process();
  }

  /// Each numbers an array's pieces as buffers. `role` names it in messages. The first input and the first output are
  /// those that `Plan::run` takes.
  plan::Field add(const Input& array, const std::string& role, Bound::Kind kind);
  plan::Field constant(const Input& array, const std::string& role);
  plan::Field input(const Input& array, const std::string& role);
  plan::Field output(const Input& array, const std::string& role);

  /// A constant, reversed for a correlation. `taps` is `given` with the input's rank.
  plan::Field kernel(const Input& given, const Input& taps, const std::vector<plan::WindowedAxis>& windows,
                     bool correlate);

  /// Plans, and runs the set-up, which reads the constants. `state` has only its flags set.
  Plan make(const plan::Problem& problem, PlanArrays state, const Confinement& confinement = {});

 private:
  const RuntimeState& runtime_;
  UserBuffers buffers_;
  std::vector<Bound> arrays_;
  bool has_idle_taps_ = false;
};

/// As `Runtime::plan`.
Plan plan_pipeline(const RuntimeState& runtime, const Pipeline& pipeline, const Input& in, const Output& out,
                   Confinement confinement = {});

}  // namespace weft::detail
