// Chains and loops on invented machines: however they are cut, the graph is sound and the result is that of one core.
#include <catch2/catch_test_macros.hpp>

#include "plan/recipes.hpp"
#include "planner/interpreter.hpp"
#include "planner/machines.hpp"
#include "support/seeds.hpp"

namespace weft::test {
namespace {

using plan::Field;
using plan::Stage;

/// Places a problem's arrays. The same seed gives the same values wherever they lie.
class ChainTrial {
 public:
  ChainTrial(unsigned seed, bool is_cut)
      : layout_(seed + 1000),
        values_(seed),
        machine_(invented_machine(is_cut ? static_cast<int>(layout_.between(1, 3)) : 0, 1, is_cut ? 2 : 1)),
        arrays_(machine_) {}

  Field input(const Dims& shape, DType type, bool in_one_piece = false, long double offset = 0) {
    Field field = place(shape, type, in_one_piece);
    Grid grid = random_grid(shape, type, values_);
    for (Exact& value : grid.values) value = offset == 0 ? value : std::abs(value) + offset;
    inputs_.emplace_back(field, grid);
    return field;
  }

  Field output(const Dims& shape, DType type) { return outputs_.emplace_back(place(shape, type, false)); }

  std::vector<Grid> run(const plan::Problem& problem) {
    const plan::Blueprint blueprint = plan_within_budget(problem);
    description = blueprint.description;
    INFO(description);
    // The first round of a match carries summaries about that it does not read.
    Interpreter interpreter(blueprint, machine_, !std::holds_alternative<plan::MatchProblem>(problem));
    for (const auto& [field, grid] : inputs_) {
      for (const plan::Fragment& part : field.fragments)
        storage_of(part).write(grid, part.box.start,
                               interpreter.add_buffer(storage_of(part).bytes, part.device, true, false));
    }
    for (const Field& field : outputs_) {
      for (const plan::Fragment& part : field.fragments)
        interpreter.add_buffer(storage_of(part).bytes, part.device, false, true);
    }
    interpreter.run(layout_);
    std::vector<Grid> results;
    for (const Field& field : outputs_) {
      Grid& grid = results.emplace_back(field.shape);
      for (const plan::Fragment& part : field.fragments)
        storage_of(part).read(interpreter.buffer(part.at.buffer), part.box.start, grid);
    }
    return results;
  }

  std::string description;

 private:
  Field place(const Dims& shape, DType type, bool in_one_piece) {
    const int gpus = machine_.size() == 1 || layout_.one_in(2) ? 0
                     : in_one_piece ? 1
                                    : static_cast<int>(layout_.between(1, machine_.size() - 1));
    return arrays_.add(shape, type, gpus == 0 ? std::vector{plan::kHost} : first_gpus(gpus),
                       static_cast<int>(layout_.between(0, shape.size() - 1)), &layout_);
  }

  [[nodiscard]] const Storage& storage_of(const plan::Fragment& part) const {
    return arrays_.buffers[part.at.buffer - arrays_.first_buffer].storage;
  }

  plan::Blueprint plan_within_budget(const plan::Problem& problem) {
    const bool on_all_devices = layout_.one_in(2);
    if (machine_.size() > 1 && layout_.one_in(2)) machine_.devices[plan::kHost].workers = 0;
    for (Index budget = 1024 * layout_.up_to(256);; budget *= 2) {
      REQUIRE(budget < Index{1} << 30);
      for (int device = 1; device < machine_.size(); ++device) machine_.devices[device].memory = budget;
      if (auto blueprint = plan::make_blueprint(problem, machine_, on_all_devices)) return std::move(*blueprint);
    }
  }

  Random layout_;
  Random values_;
  plan::Machine machine_;
  UserArrays arrays_;
  std::vector<std::pair<Field, Grid>> inputs_;
  std::vector<Field> outputs_;
};

void check_cut_and_uncut(unsigned seeds, const std::function<plan::Problem(ChainTrial&, Random&)>& make) {
  for (unsigned seed = 0; seed < seed_count(seeds); ++seed) {
    CAPTURE(seed);
    std::array<std::vector<Grid>, 2> results;
    std::string plans;
    for (const bool is_cut : {false, true}) {
      Random random(seed);
      ChainTrial trial(seed, is_cut);
      results.at(is_cut ? 1 : 0) = trial.run(make(trial, random));
      plans += trial.description;
    }
    double worst = 0;
    for (std::size_t index = 0; index < results[0].size(); ++index) {
      const double error = relative_error(results[1][index], results[0][index], 0.01L);
      worst = error <= worst ? worst : error + worst;
    }
    INFO(plans);
    REQUIRE(worst < 1e-11);
  }
}

Dims random_shape(Random& random, Index size) {
  Dims shape;
  for (Index left = random.between(1, 3); left > 0; --left) {
    shape.push_back(left == 1 ? std::max<Index>(size, 2) : random.up_to(std::min<Index>(size, 40)));
    size /= shape.back();
  }
  return shape;
}

std::vector<plan::WindowedAxis> same_windows(const Dims& shape, const Dims& taps, Boundary rule, int first_axis = 0) {
  std::vector<plan::WindowedAxis> windows;
  for (int axis = first_axis; axis < shape.size(); ++axis)
    windows.push_back({axis, {shape[axis], taps[axis], (taps[axis] - 1) / 2, shape[axis], rule}});
  return windows;
}

Dims random_taps(Dims shape, Random& random) {
  for (Index& extent : shape) extent = random.up_to(std::min<Index>(extent + 1, 12));
  return shape;
}

/// Appends a few complex stages, and updates `shape`.
void add_link(plan::ChainProblem& problem, Dims& shape, ChainTrial& trial, Random& random) {
  constexpr DType kType = DType::complex128;
  const int axis = static_cast<int>(random.between(0, shape.size() - 1));
  const Index extent = shape[axis];
  const Index amount = random.between(0, extent - 1);
  const auto product = [&] {
    Dims factor = shape;
    for (Index& length : factor) length = random.one_in(2) ? 1 : length;
    problem.sides.push_back({trial.input(factor, kType), random.one_in(2)});
    return plan::pointwise_stage(kType, {{{PointKind::multiply}, 0}},
                                 {{static_cast<int>(problem.sides.size()) - 1, factor}});
  };
  std::vector<Stage> stages;
  switch (random.between(0, 7)) {
    case 0: stages = {plan::plain_stage(axis, Transform::forward, extent + random.between(0, 1) * amount)}; break;
    case 1:
      stages = {plan::plain_stage(axis, Transform::forward, extent), product(),
                plan::plain_stage(axis, Transform::inverse, extent)};
      break;
    case 2: stages = {product()}; break;
    case 3:
      stages = {plan::gathering_stage(axis, extent, {{0, amount, extent - amount}, {amount, extent - amount}}, kType)};
      break;
    case 4: stages = {plan::gathering_stage(axis, extent + 2, {{1, extent - amount, amount}}, kType)}; break;
    case 5:
      stages = {plan::gathering_stage(axis, 2 * extent, {{0, extent, 0, 1, 2}, {1, extent - 1, 1, 1, 2}}, kType)};
      break;
    case 6:
      stages = plan::reduction_stages(Statistic::sum, shape, random.one_in(2) ? Dims{axis} : all_axes(shape.size()));
      break;
    default:
      const Dims taps = random_taps(shape, random);
      problem.links.emplace_back(plan::Convolving{
          trial.input(taps, kType), same_windows(shape, taps, static_cast<Boundary>(random.between(0, 4)))});
  }
  for (const Stage& stage : stages) {
    problem.links.emplace_back(stage);
    shape = stage.output_shape(shape);
  }
}

}  // namespace

TEST_CASE("the graphs of random chains are sound, and agree with one core's") {
  check_cut_and_uncut(120, [](ChainTrial& trial, Random& random) {
    Dims shape = random_shape(random, random.up_to(32) * 64);
    plan::ChainProblem problem{.in = trial.input(shape, DType::complex128), .precision = Precision::float64};
    for (Index left = random.between(1, 4); left > 0; --left) add_link(problem, shape, trial, random);
    const bool has_parts = random.one_in(4);
    problem.out = trial.output(shape, has_parts ? DType::float64 : DType::complex128);
    if (has_parts) {
      problem.sides.push_back({trial.output(shape, DType::float64)});
      const plan::SideUse parts{static_cast<int>(problem.sides.size()) - 1, shape, plan::SideUse::Access::write};
      problem.links.emplace_back(plan::pointwise_stage(DType::float64, {{{PointKind::store_imaginary}, 0}}, {parts}));
    }
    return problem;
  });
}

TEST_CASE("the graphs of random deconvolutions are sound, and agree with one core's") {
  check_cut_and_uncut(25, [](ChainTrial& trial, Random& random) {
    const Dims shape = random_shape(random, random.up_to(32) * 128);
    const Dims taps = random_taps(shape, random);
    return plan::DeconvolutionProblem{trial.input(shape, DType::float64, false, 0.1L),
                                      trial.input(taps, DType::float64, false, 0.1L),
                                      trial.output(shape, DType::float64),
                                      same_windows(shape, taps, static_cast<Boundary>(random.between(0, 4))),
                                      1,
                                      3};
  });
}

TEST_CASE("the graphs of random matches are sound, and agree with one core's") {
  check_cut_and_uncut(25, [](ChainTrial& trial, Random& random) {
    const Dims shape = inserted(random_shape(random, random.up_to(16) * 64), 0, 1);
    const Dims taps = with_extent(random_taps(shape, random), 0, random.up_to(40));
    return plan::MatchProblem{trial.input(shape, DType::float64),           trial.input(taps, DType::float64, true),
                              trial.output(shape, DType::float64),          {},
                              trial.output(shape, DType::float64),          trial.output(shape, DType::float64),
                              same_windows(shape, taps, Boundary::zero, 1), random.one_in(2)};
  });
}

}  // namespace weft::test
