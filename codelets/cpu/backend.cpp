#include "cpu/backend.hpp"

#include <fftw3.h>

#include <map>

#include "cpu/copy.hpp"
#include "cpu/elementwise.hpp"
#include "cpu/lane_runner.hpp"
#include "cpu/line_runner.hpp"

namespace weft::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(int lane_bytes, Measuring measuring) : lane_bytes_(lane_bytes), measuring_(std::move(measuring)) {}

  Routine prepare(const std::vector<Step>& steps) override {
    std::vector<Routine> parts;
    parts.reserve(steps.size());
    for (const Step& step : steps) parts.push_back(std::visit([&](const auto& one) { return prepare(one); }, step));
    return in_sequence(std::move(parts));
  }

  [[nodiscard]] Index work_bytes() const override { return work_bytes_; }

 private:
  static Routine prepare(const Copy& step) {
    return
        [step](const Bindings& bindings) { copy(step.shape, bindings.address(step.from), bindings.address(step.to)); };
  }

  Routine prepare(const Map& step) {
    return [call = ops::MapCall(step, [&](Index modulus) { return roots(modulus); })](const Bindings& bindings) {
      run(call.bound(bindings));
    };
  }

  static Routine prepare(const Reduce& step) {
    return [step](const Bindings& bindings) { run(ops::ReduceCall(step, bindings)); };
  }

  static Routine prepare(const Call& step) {
    return [step](const Bindings& bindings) { step.functions->cpu(step, bindings); };
  }

  Routine prepare(const Sweep& step) {
    LineRunner runner;
    runner.sweep = merge_batch(step);
    if (suits_lanes(runner.sweep, lane_bytes_)) return prepare_lanes(runner.sweep);
    runner.layout = bundle_layout(runner.sweep);
    work_bytes_ = std::max(work_bytes_, 2 * runner.layout.buffer_bytes);
    if (step.transform == Transform::convolve) {
      runner.first = plan(runner, Transform::forward);
      runner.second = plan(runner, Transform::inverse);
    } else if (step.transform != Transform::none) {
      runner.first = plan(runner, step.transform);
    }
    if (step.fold || step.unfold) runner.twist = twist(step);
    if (step.twiddle.exponent != Twiddle::Exponent::none) runner.twiddles = roots(step.twiddle.modulus);
    return runner;
  }

  Routine prepare_lanes(const Sweep& sweep) {
    work_bytes_ = std::max(work_bytes_, lane_work_bytes(sweep, lane_bytes_));
    const LaneTables& tables = tables_for(sweep);
    return [sweep, &tables, run = lane_bytes_ == 64 ? run_lanes<64> : run_lanes<32>](const Bindings& bindings) {
      run(sweep, tables, bindings);
    };
  }

  const FftwPlan* plan(const LineRunner& runner, Transform transform) {
    // Measuring longer lines takes FFTW seconds.
    constexpr Index kLongestMeasured = 1 << 14;
    const BundleLayout& layout = runner.layout;
    const FftwProblem problem{transform,
                              runner.sweep.precision,
                              runner.sweep.length,
                              layout.lines,
                              transform == Transform::real_forward ? layout.reals : layout.points,
                              transform == Transform::real_inverse ? layout.reals : layout.points};
    if (!plans_.contains(problem) && measuring_ && problem.length <= kLongestMeasured) {
      measuring_([&] { plans_.try_emplace(problem, problem, true); });
    }
    return &plans_.try_emplace(problem, problem, false).first->second;
  }

  ops::Roots roots(Index modulus) {
    auto& table = root_tables_[modulus];
    if (table.empty()) table = ops::Roots::make_table(modulus);
    return {table.data(), modulus};
  }

  const LaneTables& tables_for(const Sweep& sweep) {
    return lane_tables_.try_emplace({sweep.length, sweep.precision}, sweep.length, sweep.precision).first->second;
  }

  const void* twist(const Sweep& sweep) {
    auto& table = twists_[{sweep.length, sweep.precision}];
    if (table.empty()) table = ops::powers_of_root(ops::twist_modulus(sweep.length), sweep.length, sweep.precision);
    return table.data();
  }

  int lane_bytes_;
  Measuring measuring_;
  Index work_bytes_ = 0;
  std::map<FftwProblem, FftwPlan> plans_;
  std::map<std::pair<Index, Precision>, LaneTables> lane_tables_;
  std::map<Index, std::vector<Complex<double>>> root_tables_;
  std::map<std::pair<Index, Precision>, std::vector<std::byte>> twists_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int lane_bytes, Measuring measuring) {
  return std::make_unique<CpuBackend>(lane_bytes, std::move(measuring));
}

std::string fftw_version() { return ::fftw_version; }

}  // namespace weft::cpu
