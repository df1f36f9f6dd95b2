#include "plan/recipes.hpp"

#include "plan/long_axis.hpp"

namespace weft::plan {
namespace {

/// From the fastest axis in memory, except that a real transform must start or end on its own.
std::vector<Stage> transform_stages(const TransformProblem& problem) {
  const bool from_real = problem.transform == Transform::real_forward;
  const bool to_real = problem.transform == Transform::real_inverse;
  const Dims& shape = to_real ? problem.out.shape : problem.in.shape;
  const Dims order = problem.in.order();
  Stage stage;
  stage.transform = from_real ? Transform::forward : to_real ? Transform::inverse : problem.transform;
  std::vector<Stage> stages;
  for (int position = order.size() - 1; position >= 0; --position) {
    stage.axis = static_cast<int>(order[position]);
    stage.length = shape[stage.axis];
    if (problem.axes.contains(stage.axis) && stage.axis != problem.axes.back() && stage.length > 1)
      stages.push_back(stage);
    if (stage.axis == problem.axes.back() && !from_real && !to_real && (stage.length > 1 || stages.empty()))
      stages.push_back(stage);
  }
  if (from_real || to_real) {
    stage.axis = static_cast<int>(problem.axes.back());
    stage.length = shape[stage.axis];
    stage.transform = problem.transform;
    stages.insert(from_real ? stages.begin() : stages.end(), stage);
  }
  stages.back().scale = problem.scale;
  return stages;
}

}  // namespace

Recipe transform_recipe(const TransformProblem& problem, const Machine& machine, Index long_from, int device) {
  Recipe recipe{{}, Ledger(machine), "whole lines"};
  LongAxis long_axis(recipe, machine, device);
  const std::vector<Stage> stages = transform_stages(problem);
  const auto is_long = [&](const Stage& stage) { return stage.length >= long_from; };

  Field current = problem.in;
  if (problem.transform == Transform::real_inverse) {
    // As in NumPy, frequencies beyond the output's length are dropped, and missing ones are zero.
    Dims used = current.shape;
    used[stages.back().axis] = std::min(used[stages.back().axis], stages.back().length / 2 + 1);
    current = cropped(current, whole(used));
  }
  for (auto first = stages.begin(); first != stages.end();) {
    const auto last = is_long(*first) ? first + 1 : std::find_if(first, stages.end(), is_long);
    const bool starts = first == stages.begin();
    const bool in_output = problem.transform != Transform::real_inverse || last == stages.end();
    Field target = problem.out;
    Aliasing aliasing = starts ? problem.aliasing : Aliasing::same_lines;
    if (!in_output) {
      target =
          starts ? long_axis.temporary(current, current.shape, complex_type(precision_of(problem.out.type))) : current;
    }
    if (problem.transform == Transform::real_inverse && starts != in_output) aliasing = Aliasing::none;
    if (is_long(*first)) {
      long_axis.transform(current, target, *first, aliasing != Aliasing::none);
    } else {
      recipe.parts.push_back(
          {{current, target, {first, last}, aliasing, !starts || aliasing == Aliasing::same_lines}, {}});
    }
    current = target;
    first = last;
  }
  return recipe;
}

Recipe convolution_recipe(const ConvolutionProblem& problem, const Machine& machine, const Dims& lengths) {
  const bool real = !is_complex(problem.out.type);
  Phase run{problem.in, problem.out, {}, problem.aliasing, false, problem.kernel.shape};
  Phase setup{problem.kernel, {}, {}};
  std::vector<Stage> closing;
  Dims samples = Dims::filled(problem.in.shape.size(), 1);
  bool tiled = false;
  for (int index = 0; index < lengths.size(); ++index) {
    const auto& [axis, window] = problem.axes[index];
    Stage stage;
    stage.axis = axis;
    stage.length = lengths[index];
    stage.fold = real && index == 0;
    setup.stages.push_back(stage);
    run.filter_shape[axis] = stage.length;
    samples[axis] = stage.frame_samples();
    tiled = tiled || frames_for(window, samples[axis], !stage.fold, 0, window.outputs).tiles > 1;

    stage.window = window;
    if (index + 1 == lengths.size()) {
      stage.transform = Transform::convolve;
      stage.unfold = stage.fold;
      stage.check_finite = true;
    } else {
      Stage inverse = stage;
      inverse.transform = Transform::inverse;
      std::swap(inverse.fold, inverse.unfold);
      closing.push_back(inverse);
    }
    run.stages.push_back(stage);
  }
  run.stages.insert(run.stages.end(), closing.rbegin(), closing.rend());

  if (problem.conjugate_kernel && !real) setup.stages.front().conjugate_loads_from = 0;
  setup.stages.back().scale = 1 / static_cast<double>(lengths.product());
  setup.stages.back().check_finite = true;
  return {{{run, {setup}}}, Ledger(machine), (tiled ? "overlap-save tiles of " : "one frame of ") + to_string(samples)};
}

Recipe long_convolution_recipe(const ConvolutionProblem& problem, const Machine& machine, int device) {
  Recipe recipe{{}, Ledger(machine), ""};
  LongAxis(recipe, machine, device).convolve(problem);
  return recipe;
}

ConvolutionProblem simplified(ConvolutionProblem problem) {
  Box taps = whole(problem.kernel.shape);
  for (auto& [axis, window] : problem.axes) {
    if (window.boundary != Boundary::zero) continue;
    taps.start[axis] = std::max<Index>(window.offset - window.inputs + 1, 0);
    taps.extent[axis] = std::min(window.taps, window.offset + window.outputs) - taps.start[axis];
    window.offset -= taps.start[axis];
    window.taps = taps.extent[axis];
  }
  problem.kernel = cropped(problem.kernel, taps);

  const Dims order = problem.in.order();
  const auto position = [&](const WindowedAxis& entry) { return std::find(order.begin(), order.end(), entry.axis); };
  std::sort(problem.axes.begin(), problem.axes.end(),
            [&](const WindowedAxis& a, const WindowedAxis& b) { return position(a) > position(b); });
  const WindowedAxis fastest = problem.axes.front();
  std::erase_if(problem.axes, [](const WindowedAxis& entry) { return entry.window.taps == 1; });
  if (problem.axes.empty()) problem.axes.push_back(fastest);
  return problem;
}

}  // namespace weft::plan
