#include "plan/pass.hpp"

#include <algorithm>

#include "spec/box.hpp"

namespace weft::plan {
namespace {

void set_range(Box& box, Index axis, Index start, Index extent) {
  box.start[axis] = start;
  box.extent[axis] = extent;
}

/// Narrows `box` along the axis from outputs to the inputs that their terms read, or to the nearest if it is all
/// padding.
void find_sources(const std::vector<Term>& terms, int axis, Box& box) {
  Index low = kNever;
  Index high = -1;
  Index nearest = 0;
  for (const Term& term : terms) {
    const auto [first, end] = turns_within(term, box.start[axis], end_of(box, axis));
    nearest = term.from + std::min(first, term.count - 1) * term.step;
    if (first >= end) continue;
    for (const Index source : {term.from + first * term.step, term.from + (end - 1) * term.step}) {
      low = std::min(low, source);
      high = std::max(high, source);
    }
  }
  set_range(box, axis, high < 0 ? nearest : low, high < 0 ? 1 : high - low + 1);
}

void find_sources(const Reduction& reduction, int axis, Box& box) {
  const Index first = reduction.slides ? box.start[axis] - reduction.lead : box.start[axis] * reduction.run;
  const Index count = reduction.slides ? box.extent[axis] + reduction.run - 1 : box.extent[axis] * reduction.run;
  const Index start = std::max<Index>(first, 0);
  set_range(box, axis, start, std::min(first + count, reduction.inputs) - start);
}

}  // namespace

Pass::Pass(std::span<const Stage> run, Precision run_precision, const Dims& input_shape)
    : stages(run.begin(), run.end()), precision(run_precision), in_shape(input_shape), shapes_{input_shape} {
  for (const Stage& stage : stages) {
    shapes_.push_back(stage.output_shape(shapes_.back()));
    sides.append_range(stage.sides);
  }
  out_shape = shapes_.back();
  for (int axis = 0; axis < in_shape.size(); ++axis) granules_.push_back(find_granule(axis));
}

Index Pass::find_granule(int axis) const {
  Index granule = 1;
  bool is_open = false;
  // Under `wrap` a box leaves the array, where only sweeps of other axes can follow it.
  bool may_wrap = true;
  for (const Stage& stage : stages) {
    if (stage.user() != nullptr && stage.user()->whole_axes.contains(axis)) return 0;
    if (stage.axis == axis && stage.is_sweep()) {
      if (!stage.window || stage.opens() == is_open) return 0;
      if (stage.opens() && stage.window->boundary == Boundary::wrap && !may_wrap) return 0;
      is_open = !stage.closes();
      granule = hop_of(*stage.window, stage.frame_samples());
    } else if (stage.axis == axis) {
      if (stage.has_seams() && &stage != parted_stage()) return 0;
      granule = stage.reduction() != nullptr && stage.reduction()->slides ? stage.reduction()->run : 1;
    }
    may_wrap = may_wrap && stage.axis != axis && stage.is_sweep() && stage.sides.empty();
  }
  return is_open ? 0 : granule;
}

const Stage* Pass::parted_stage() const {
  const auto last =
      std::find_if(stages.rbegin(), stages.rend(), [](const Stage& stage) { return stage.axis != kNoAxis; });
  if (last == stages.rend() || !last->has_seams()) return nullptr;
  // Unless it is the only long axis, boxes can be cut along the others.
  const Index extent = out_shape[last->axis];
  return extent >= std::max<Index>(out_shape.product() / extent, 1024) ? &*last : nullptr;
}

Index Pass::overlap(int axis) const {
  Index shared = 0;
  for (const Stage& stage : stages) shared += stage.axis == axis && stage.opens() ? stage.window->taps - 1 : 0;
  return shared;
}

bool Pass::has_halo() const {
  return std::ranges::any_of(stages, [&](const Stage& stage) {
    const bool reaches =
        stage.reduction() != nullptr ? stage.reduction()->slides : stage.window || stage.mapping() != nullptr;
    return reaches && stage.axis != kNoAxis && granule(stage.axis) > 0;
  });
}

bool Pass::keeps_lines() const {
  return in_shape == out_shape && !has_halo() && std::ranges::none_of(stages, &Stage::moves_samples) &&
         std::ranges::none_of(stages, &Stage::is_tiled);
}

std::vector<StageBoxes> Pass::trace(const Box& out) const {
  std::vector<StageBoxes> boxes(stages.size());
  // Of the axes whose windows are open at this point of the way back.
  std::array<const Frames*, Dims::kCapacity> open{};
  Box box = out;
  for (std::size_t index = stages.size(); index-- > 0;) {
    const Stage& stage = stages[index];
    const Dims& before = shapes_[index];
    const int axis = stage.axis;
    StageBoxes& own = boxes[index];
    if (stage.is_sweep() && granule(axis) == 0 && open[axis] == nullptr)
      set_range(box, axis, 0, shapes_[index + 1][axis]);
    for (const Index whole_axis : stage.user() == nullptr ? Dims{} : stage.user()->whole_axes)
      set_range(box, whole_axis, 0, before[whole_axis]);
    own.out = box;
    for (const SideUse& use : stage.sides) {
      Box& side = own.sides.emplace_back(box);
      for (int other = 0; other < before.size(); ++other) {
        const bool has_bins = open[other] != nullptr || (other == axis && stage.is_sweep());
        if (has_bins || use.shape[other] == 1) set_range(side, other, 0, use.shape[other]);
      }
    }
    for (int other = 0; other < before.size(); ++other) {
      if (other != axis && before[other] != shapes_[index + 1][other]) set_range(box, other, 0, 1);
    }
    if (stage.window) {
      own.frames =
          open[axis] != nullptr ? *open[axis]
          : stage.closes()
              ? frames_for(*stage.window, stage.frame_samples(), !stage.folded(), box.start[axis], box.extent[axis])
              : frames_for(*stage.window, stage.frame_samples(), !stage.folded(), 0, stage.window->outputs);
      open[axis] = stage.opens() ? nullptr : &own.frames;
      set_range(box, axis, stage.opens() ? own.frames.first : 0,
                stage.opens() ? own.frames.held : own.frames.tiles * stage.length);
    } else if (stage.is_sweep()) {
      set_range(box, axis, 0, before[axis]);
    } else if (stage.reduction() != nullptr) {
      find_sources(*stage.reduction(), axis, box);
    } else if (axis != kNoAxis) {
      find_sources(stage.mapping()->terms, axis, box);
    }
    own.in = box;
  }
  return boxes;
}

std::vector<Box> Pass::side_boxes(const Box& out) const {
  std::vector<Box> boxes;
  if (sides.empty()) return boxes;
  for (const StageBoxes& stage : trace(out)) boxes.append_range(stage.sides);
  return boxes;
}

}  // namespace weft::plan
