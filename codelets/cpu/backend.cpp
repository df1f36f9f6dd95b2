#include "cpu/backend.hpp"

#include <fftw3.h>

#include <list>
#include <map>

#include "cpu/blends.hpp"
#include "cpu/copy.hpp"
#include "cpu/lane_runner.hpp"
#include "cpu/line_runner.hpp"
#include "cpu/maps.hpp"
#include "cpu/reductions.hpp"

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
    ops::MapCall call(step, [&](Index modulus) { return roots(modulus); });
    for (int index = 0; index < step.step_count; ++index) {
      if (step.steps[index].op.kind == PointKind::rotate)
        call.lane_turns[index] = lane_turns(step.steps[index], step.precision);
    }
    return [call](const Bindings& bindings) { run(call.bound(bindings)); };
  }

  static Routine prepare(const Reduce& step) {
    return [reduce = along_rows(step)](const Bindings& bindings) { run(ops::ReduceCall(reduce, bindings)); };
  }

  static Routine prepare(const Call& step) {
    return [step](const Bindings& bindings) { step.functions->cpu(step, bindings); };
  }

  Routine prepare(const Sweep& step) {
    const CpuMethod method = choose_cpu_method(step, lane_bytes_);
    work_bytes_ = std::max(work_bytes_, method.work_bytes);
    const ops::Roots twiddles =
        step.twiddle.exponent == Twiddle::Exponent::none ? ops::Roots() : roots(step.twiddle.modulus);
    if (method.lane_bytes > 0)
      return in_lanes(method, {method.sweep, method.groups, method.depth, &tables_for(step), twiddles});
    LineRunner runner{.sweep = method.sweep, .layout = bundle_layout(method.sweep), .twiddles = twiddles};
    if (step.transform == Transform::convolve) {
      runner.first = plan(runner, Transform::forward);
      runner.second = plan(runner, Transform::inverse);
    } else if (step.transform != Transform::none) {
      runner.first = plan(runner, step.transform);
    }
    if (step.fold || step.unfold) runner.twist = twist(step);
    if (step.twiddle.exponent == Twiddle::Exponent::square) runner.chirp = chirp(step);
    return runner;
  }

  Routine prepare(const MappedSweep& step) {
    const CpuMethod method = choose_cpu_method(step.sweep, lane_bytes_);
    work_bytes_ = std::max(work_bytes_, method.work_bytes);
    const LaneTables& tables = tables_for(step.sweep);
    auto made = std::ranges::find_if(blends_, [&](const MadeBlends& other) {
      return other.tables == &tables && other.step.sweep.transform == step.sweep.transform &&
             other.step.sweep.scale == step.sweep.scale && other.step.before == step.before &&
             other.step.after == step.after;
    });
    if (made == blends_.end())
      made = blends_.insert(made, {step, &tables, blends_before(step, tables), blends_after(step, tables)});
    return in_lanes(method, {method.sweep, method.groups, method.depth, &tables, {}, &made->before, &made->after});
  }

  static Routine in_lanes(const CpuMethod& method, const LaneCall& call) {
    return [call, run = method.lane_bytes == 64 ? run_lanes<64> : run_lanes<32>](const Bindings& bindings) {
      run(call, bindings);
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

  const void* lane_turns(const PointStep& rotate, Precision precision) {
    const Index modulus = rotate.op.modulus;
    const Index pace = rotate.op.factor * rotate.walk.step[0];
    auto& table = lane_turns_[{modulus, pace, precision}];
    const auto turn = [&, powers = roots(modulus)](Index lane) {
      return powers.power<double>(ops::modulo(lane * pace, modulus));
    };
    if (table.empty()) table = ops::tabulate(kStripLanes, precision, turn);
    return table.data();
  }

  const LaneTables& tables_for(const Sweep& sweep) {
    const Transform kind = is_real(sweep.transform) ? sweep.transform : Transform::forward;
    return lane_tables_.try_emplace({sweep.length, kind, sweep.precision}, sweep).first->second;
  }

  const void* twist(const Sweep& sweep) {
    auto& table = twists_[{sweep.length, sweep.precision}];
    if (table.empty()) table = ops::powers_of_root(ops::twist_modulus(sweep.length), sweep.length, sweep.precision);
    return table.data();
  }

  const void* chirp(const Sweep& sweep) {
    auto& table = chirps_[{sweep.twiddle.modulus, sweep.precision}];
    const auto entry = [&, powers = roots(sweep.twiddle.modulus)](Index i) {
      return powers.power<double>(ops::twiddle_exponent(sweep.twiddle, i, 0));
    };
    if (table.empty()) table = ops::tabulate(LineRunner::kChirpPoints, sweep.precision, entry);
    return table.data();
  }

  struct MadeBlends {
    MappedSweep step;
    const LaneTables* tables;
    Blends before;
    Blends after;
  };

  int lane_bytes_;
  Measuring measuring_;
  Index work_bytes_ = 0;
  std::list<MadeBlends> blends_;
  std::map<FftwProblem, FftwPlan> plans_;
  std::map<std::tuple<Index, Transform, Precision>, LaneTables> lane_tables_;
  std::map<std::tuple<Index, Index, Precision>, std::vector<std::byte>> lane_turns_;
  std::map<Index, std::vector<Complex<double>>> root_tables_;
  std::map<std::pair<Index, Precision>, std::vector<std::byte>> twists_;
  std::map<std::pair<Index, Precision>, std::vector<std::byte>> chirps_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int lane_bytes, Measuring measuring) {
  return std::make_unique<CpuBackend>(lane_bytes, std::move(measuring));
}

std::string fftw_version() { return ::fftw_version; }

}  // namespace weft::cpu
