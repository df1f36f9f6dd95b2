#include "plan/recipes.hpp"

#include <ranges>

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

std::string append_convolution(RecipePart& part, const Convolving& job, Precision precision,
                               std::span<const Index> lengths, bool is_bank) {
  Phase& run = part.phase;
  Phase setup{job.kernel, {}, {}};
  std::vector<Stage> closing;
  Dims filter_shape = job.kernel.shape;
  Dims samples = Dims::filled(filter_shape.size(), 1);
  bool tiled = false;
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    const auto& [axis, window] = job.axes[index];
    Stage stage = plain_stage(axis, Transform::forward, lengths[index]);
    stage.fold = job.real && index == 0;
    setup.stages.push_back(stage);
    filter_shape[axis] = stage.length;
    samples[axis] = stage.frame_samples();
    stage.window = window;
    tiled = tiled || stage.is_tiled();
    run.stages.push_back(stage);
    stage.transform = Transform::inverse;
    std::swap(stage.fold, stage.unfold);
    closing.push_back(stage);
  }
  Stage& middle = closing.back();
  middle.check_finite = true;
  middle.filters_loads = is_bank;
  middle.sides = {{static_cast<int>(run.sides.size()), filter_shape}};
  if (!is_bank) {
    middle.transform = Transform::convolve;
    middle.fold = middle.unfold;
    run.stages.pop_back();
  }
  run.stages.append_range(closing | std::views::reverse);
  if (job.conjugate_kernel && !job.real) setup.stages.front().conjugate_loads_from = 0;
  setup.stages.back().scale = 1 / static_cast<double>(Dims(lengths.begin(), lengths.end()).product());
  setup.stages.back().check_finite = true;
  part.setups.push_back({static_cast<int>(run.sides.size()), {setup}, is_bank});
  run.sides.push_back({filter_shape, complex_type(precision)});
  return (tiled ? "overlap-save tiles of " : "one frame of ") + to_string(samples);
}

Recipe convolution_recipe(const ConvolutionProblem& problem, const Machine& machine, std::span<const Index> lengths) {
  Recipe recipe{{{{problem.in, problem.out, {}, problem.aliasing}}}, Ledger(machine)};
  const Convolving job{problem.kernel, problem.axes, problem.conjugate_kernel, !is_complex(problem.out.type)};
  recipe.summary = append_convolution(recipe.parts.front(), job, precision_of(problem.out.type), lengths);
  return recipe;
}

Recipe long_convolution_recipe(const ConvolutionProblem& problem, const Machine& machine, int device) {
  Recipe recipe{{}, Ledger(machine), ""};
  LongAxis(recipe, machine, device).convolve(problem);
  return recipe;
}

void drop_idle_taps(Field& kernel, std::vector<WindowedAxis>& axes) {
  Box taps = whole(kernel.shape);
  for (auto& [axis, window] : axes) {
    if (window.boundary != Boundary::zero) continue;
    taps.start[axis] = std::max<Index>(window.offset - window.inputs + 1, 0);
    taps.extent[axis] = std::min(window.taps, window.offset + window.outputs) - taps.start[axis];
    window.offset -= taps.start[axis];
    window.taps = taps.extent[axis];
  }
  kernel = cropped(kernel, taps);
}

void order_axes(std::vector<WindowedAxis>& axes, const Dims& order) {
  const auto position = [&](const WindowedAxis& entry) { return std::ranges::find(order, entry.axis); };
  std::ranges::sort(axes, std::greater(), position);
  const WindowedAxis fastest = axes.front();
  std::erase_if(axes, [](const WindowedAxis& entry) { return entry.window.taps == 1; });
  if (axes.empty()) axes.push_back(fastest);
}

}  // namespace weft::plan
