#include "plan/stage.hpp"

#include <algorithm>

#include "spec/box.hpp"

namespace weft::plan {

bool Stage::is_tiled() const {
  return window && frames_for(*window, frame_samples(), !folded(), 0, window->outputs).tiles > 1;
}

bool Stage::has_seams() const {
  return mapping() != nullptr && std::ranges::any_of(mapping()->terms, [&](const Term& term) {
           const Term& first = mapping()->terms.front();
           return term.step != first.step || term.pace != first.pace ||
                  std::abs((term.from - first.from) * term.pace - (term.first - first.first) * term.step) > 2;
         });
}

DType Stage::output_type(Precision precision) const {
  if (!is_sweep()) return type;
  return unfold || real_part || transform == Transform::real_inverse ? real_type(precision) : complex_type(precision);
}

Index Stage::output_extent() const {
  if (window && closes()) return window->outputs;
  return transform == Transform::real_forward ? length / 2 + 1 : length;
}

Dims Stage::output_shape(Dims shape) const {
  if (mapping() != nullptr && !mapping()->shape.empty()) shape = mapping()->shape;
  for (const SideUse& use : sides) {
    for (int other = 0; other < shape.size(); ++other) {
      if (shape[other] == 1) shape[other] = use.shape[other];
    }
  }
  if (axis != kNoAxis) shape[axis] = output_extent();
  return shape;
}

std::pair<Index, Index> turns_within(const Term& term, Index begin, Index end) {
  const auto turn_at = [&](Index output) { return ceil_div(std::max<Index>(output - term.first, 0), term.pace); };
  return {turn_at(begin), std::min(turn_at(end), term.count)};
}

Stage plain_stage(int axis, Transform transform, Index length) {
  Stage stage;
  stage.axis = axis;
  stage.transform = transform;
  stage.length = length;
  return stage;
}

Stage moving_stage(int axis, const Window& window, DType output_type) {
  Stage stage = plain_stage(axis, Transform::none, std::min<Index>(window.outputs, 1024));
  stage.real_part = !is_complex(output_type);
  stage.window = window;
  return stage;
}

Stage pointwise_stage(DType type, std::vector<MapOp> ops, std::vector<SideUse> sides) {
  Stage stage = plain_stage(kNoAxis, Transform::none, 1);
  stage.work = Mapping{std::move(ops)};
  stage.type = type;
  stage.sides = std::move(sides);
  return stage;
}

Stage gathering_stage(int axis, Index extent, std::vector<Term> terms, DType type) {
  std::erase_if(terms, [](const Term& term) { return term.count <= 0; });
  Stage stage = plain_stage(axis, Transform::none, extent);
  stage.work = Mapping{{}, std::move(terms)};
  stage.type = type;
  return stage;
}

Stage reduction_stage(int axis, const Reduction& reduction) {
  Stage stage = plain_stage(axis, Transform::none, reduction.outputs());
  stage.work = reduction;
  return stage;
}

std::vector<Stage> reduction_stages(Statistic statistic, const Dims& shape, const Dims& axes, Index first) {
  Dims order = axes;
  std::ranges::stable_sort(order, std::greater(), [&](Index axis) { return axis == first ? kNever : shape[axis]; });
  std::vector<Stage> stages;
  double weight = 1;
  for (const Index axis : order) {
    if (shape[axis] == 1 && !stages.empty()) continue;
    Reduction next{.statistic = statistic, .inputs = shape[axis], .weight = weight, .last_weight = weight};
    for (const Index other : axes) next.index_step *= other > axis ? shape[other] : 1;
    do {
      next.run = std::min(next.inputs, Reduction::kLongestRun);
      stages.push_back(reduction_stage(static_cast<int>(axis), next));
      next.last_weight += static_cast<double>((next.inputs - 1) % next.run) * next.weight;
      next.weight *= static_cast<double>(next.run);
      next.inputs = next.outputs();
      next.index_step = 0;
    } while (next.inputs > 1);
    weight *= static_cast<double>(shape[axis]);
  }
  return stages;
}

}  // namespace weft::plan
