#include "cpu/fftw_plan.hpp"

#include <fftw3.h>

#include <mutex>

namespace weft::cpu {
namespace {

struct SingleApi {
  using Real = float;
  using Complex = fftwf_complex;
  using Plan = fftwf_plan;
  static constexpr auto kPlan = fftwf_plan_guru64_dft;
  static constexpr auto kPlanFromReal = fftwf_plan_guru64_dft_r2c;
  static constexpr auto kPlanToReal = fftwf_plan_guru64_dft_c2r;
  static constexpr auto kRun = fftwf_execute_dft;
  static constexpr auto kRunFromReal = fftwf_execute_dft_r2c;
  static constexpr auto kRunToReal = fftwf_execute_dft_c2r;
  static constexpr auto kDestroy = fftwf_destroy_plan;
};

struct DoubleApi {
  using Real = double;
  using Complex = fftw_complex;
  using Plan = fftw_plan;
  static constexpr auto kPlan = fftw_plan_guru64_dft;
  static constexpr auto kPlanFromReal = fftw_plan_guru64_dft_r2c;
  static constexpr auto kPlanToReal = fftw_plan_guru64_dft_c2r;
  static constexpr auto kRun = fftw_execute_dft;
  static constexpr auto kRunFromReal = fftw_execute_dft_r2c;
  static constexpr auto kRunToReal = fftw_execute_dft_c2r;
  static constexpr auto kDestroy = fftw_destroy_plan;
};

/// Held for any call but those that run a plan. Never destroyed, since a static object may hold a plan.
std::unique_lock<std::mutex> lock_planner() {
  static auto& mutex = *new std::mutex;
  return std::unique_lock(mutex);
}

/// Stands in for an array while planning. FFTW_ESTIMATE never touches it, so it then costs no memory.
auto stand_in(const FftwProblem& problem, const FrameStrides& strides) {
  const Index elements = problem.length * strides.sample + problem.lines * strides.line;
  std::unique_ptr<void, void (*)(void*)> memory(fftw_malloc(elements * size_of(complex_type(problem.precision))),
                                                fftw_free);
  if (!memory) throw Error(ErrorCode::out_of_memory, "not enough host memory to plan a transform");
  return memory;
}

}  // namespace

void load_wisdom(const std::filesystem::path& stem) {
  const auto lock = lock_planner();
  // FFTW takes a file whole or not at all.
  fftwf_import_wisdom_from_filename((stem.string() + ".single").c_str());
  fftw_import_wisdom_from_filename((stem.string() + ".double").c_str());
}

void save_wisdom(const std::filesystem::path& stem) {
  const auto lock = lock_planner();
  fftwf_export_wisdom_to_filename((stem.string() + ".single").c_str());
  fftw_export_wisdom_to_filename((stem.string() + ".double").c_str());
}

FftwPlan::FftwPlan(const FftwProblem& problem, bool measure) {
  if (problem.precision == Precision::float32) {
    make<SingleApi>(problem, measure);
  } else {
    make<DoubleApi>(problem, measure);
  }
}

template <class Api>
void FftwPlan::make(const FftwProblem& problem, bool measure) {
  using Plan = typename Api::Plan;
  static constexpr auto kReals = [](void* data) { return static_cast<typename Api::Real*>(data); };
  static constexpr auto kPairs = [](void* data) { return static_cast<typename Api::Complex*>(data); };
  const fftw_iodim64 line{problem.length, problem.in.sample, problem.out.sample};
  const fftw_iodim64 batch{problem.lines, problem.in.line, problem.out.line};
  const unsigned flags = measure ? FFTW_MEASURE : FFTW_ESTIMATE;
  const auto source = stand_in(problem, problem.in);
  const auto target = stand_in(problem, problem.out);

  const auto lock = lock_planner();
  Plan made = nullptr;
  if (problem.transform == Transform::real_forward) {
    made = Api::kPlanFromReal(1, &line, 1, &batch, kReals(source.get()), kPairs(target.get()), flags);
    run_ = [](void* plan, void* in, void* out) { Api::kRunFromReal(static_cast<Plan>(plan), kReals(in), kPairs(out)); };
  } else if (problem.transform == Transform::real_inverse) {
    made = Api::kPlanToReal(1, &line, 1, &batch, kPairs(source.get()), kReals(target.get()), flags);
    run_ = [](void* plan, void* in, void* out) { Api::kRunToReal(static_cast<Plan>(plan), kPairs(in), kReals(out)); };
  } else {
    const int sign = problem.transform == Transform::forward ? FFTW_FORWARD : FFTW_BACKWARD;
    made = Api::kPlan(1, &line, 1, &batch, kPairs(source.get()), kPairs(target.get()), sign, flags);
    run_ = [](void* plan, void* in, void* out) { Api::kRun(static_cast<Plan>(plan), kPairs(in), kPairs(out)); };
  }
  if (made == nullptr) {
    throw Error(ErrorCode::device_failure, "FFTW cannot plan a length of " + std::to_string(problem.length));
  }
  plan_ = std::shared_ptr<void>(made, [](Plan plan) {
    const auto destroying = lock_planner();
    Api::kDestroy(plan);
  });
}

}  // namespace weft::cpu
