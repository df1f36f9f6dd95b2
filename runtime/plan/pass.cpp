#include "plan/pass.hpp"

#include "spec/box.hpp"

namespace weft::plan {

DType Stage::output_type(Precision precision) const {
  return unfold || real_part || transform == Transform::real_inverse ? real_type(precision) : complex_type(precision);
}

Index Stage::output_extent() const {
  if (window && closes()) return window->outputs;
  return transform == Transform::real_forward ? length / 2 + 1 : length;
}

Stage moving_stage(int axis, const Window& window, DType output_type) {
  Stage stage;
  stage.axis = axis;
  stage.transform = Transform::none;
  stage.length = std::min<Index>(window.outputs, 1024);
  stage.real_part = !is_complex(output_type);
  stage.window = window;
  return stage;
}

Pass::Pass(std::span<const Stage> run, Precision run_precision, const Dims& input_shape, const Dims& job_filter_shape)
    : stages(run.begin(), run.end()), precision(run_precision), in_shape(input_shape), out_shape(input_shape) {
  for (const Stage& stage : stages) {
    if (stage.transform == Transform::convolve) {
      filter_shape = job_filter_shape;
      for (int axis = 0; axis < out_shape.size(); ++axis) {
        if (out_shape[axis] == 1) out_shape[axis] = filter_shape[axis];
      }
    }
    out_shape[stage.axis] = stage.output_extent();
  }
}

const Stage* Pass::first_on(int axis) const {
  const auto found = std::find_if(stages.begin(), stages.end(), [&](const Stage& stage) { return stage.axis == axis; });
  return found == stages.end() ? nullptr : &*found;
}

Index Pass::granule(int axis) const {
  const Stage* first = first_on(axis);
  if (first == nullptr) return 1;
  const auto closes = [&](const Stage& stage) { return stage.axis == axis && stage.closes(); };
  if (!first->opens() || std::none_of(stages.begin(), stages.end(), closes)) return 0;
  return hop_of(*first->window, first->frame_samples());
}

bool Pass::has_halo() const {
  return std::any_of(stages.begin(), stages.end(),
                     [&](const Stage& stage) { return stage.window && granule(stage.axis) > 0; });
}

Frames Pass::frames(int axis, const Box& out) const {
  const Stage& stage = *first_on(axis);
  const bool cut = granule(axis) > 0;
  return frames_for(*stage.window, stage.frame_samples(), !stage.folded(), cut ? out.start[axis] : 0,
                    cut ? out.extent[axis] : stage.window->outputs);
}

Box Pass::input_box(const Box& out) const {
  Box in = out;
  for (int axis = 0; axis < in_shape.size(); ++axis) {
    const Stage* stage = first_on(axis);
    if (stage != nullptr && stage->opens()) {
      const Frames needed = frames(axis, out);
      in.start[axis] = needed.first;
      in.extent[axis] = needed.held;
    } else if (stage != nullptr || in_shape[axis] == 1) {
      in.start[axis] = 0;
      in.extent[axis] = in_shape[axis];
    }
  }
  return in;
}

Box Pass::filter_box(const Box& out) const {
  Box box = whole(filter_shape);
  for (int axis = 0; axis < filter_shape.size(); ++axis) {
    if (first_on(axis) != nullptr || filter_shape[axis] == 1) continue;
    box.start[axis] = out.start[axis];
    box.extent[axis] = out.extent[axis];
  }
  return box;
}

}  // namespace weft::plan
