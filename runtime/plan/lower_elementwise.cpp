#include "plan/lower_elementwise.hpp"

namespace weft::plan {
namespace {

Walk walk_over(const Fragment& fragment) {
  Walk walk{fragment.at};
  for (int axis = 0; axis < fragment.strides.size(); ++axis)
    walk.step[axis] = fragment.box.extent[axis] == 1 ? 0 : fragment.strides[axis];
  return walk;
}

Walk position_along(int axis, const Box& box) {
  Walk walk{{}, box.start[axis]};
  walk.step[axis] = 1;
  return walk;
}

/// To where position 0 of each line would be.
Walk walk_over_lines(const Fragment& fragment, int axis) {
  Walk walk = walk_over(fragment);
  walk.origin = -fragment.box.start[axis] * fragment.strides[axis];
  walk.step[axis] = 0;
  return walk;
}

Box in_whole_array(Box box, const Stage& stage) {
  for (int axis = 0; axis < stage.origin.size(); ++axis) box.start[axis] += stage.origin[axis];
  return box;
}

Map map_for(const Stage& stage, Precision precision, const Fragment& in, const Fragment& out,
            std::span<const Fragment> sides) {
  const Mapping& mapping = *stage.mapping();
  Map map;
  // Summaries are in double precision, and so is all that is done with them.
  map.precision = in.at.type == DType::complex128 ? Precision::float64 : precision;
  map.out = walk_over(out);
  if (stage.axis == kNoAxis) {
    map.steps[map.step_count++] = {{PointKind::take}, PointStep::Uses::array, walk_over(in)};
  } else {
    map.position = position_along(stage.axis, out.box);
    map.line = walk_over_lines(in, stage.axis);
    map.stride = in.strides[stage.axis];
    for (const Term& term : mapping.terms) map.terms[map.term_count++] = term;
  }
  for (const auto& [op, side, axis] : mapping.ops) {
    PointStep& step = map.steps[map.step_count++];
    step.op = op;
    if (side >= 0) {
      step.uses = stage.sides[side].access == SideUse::Access::write ? PointStep::Uses::output : PointStep::Uses::array;
      step.walk = walk_over(sides[side]);
    } else if (axis >= 0) {
      step.uses = PointStep::Uses::position;
      step.walk = position_along(axis, in_whole_array(out.box, stage));
    }
  }
  map.is_real = !is_complex(in.at.type) &&
                std::ranges::none_of(sides, [](const Fragment& side) { return is_complex(side.at.type); }) &&
                std::ranges::all_of(mapping.terms, [](const Term& term) { return term.imaginary_weight == 0; }) &&
                std::ranges::all_of(mapping.ops, [](const MapOp& step) {
                  return step.axis < 0 && step.op.imaginary == 0 && step.op.kind != PointKind::join_imaginary;
                });
  std::vector<Walk*> walks{&map.out, &map.position, &map.line};
  for (PointStep& step : std::span(map.steps, map.step_count)) walks.push_back(&step.walk);
  map.loops = arrange_loops(out.box.extent, walks);
  return map;
}

Reduce reduce_for(const Stage& stage, const Fragment& in, const Fragment& out, std::span<const Fragment> sides) {
  const int axis = stage.axis;
  Reduce reduce{*stage.reduction(),
                {},
                walk_over(out),
                position_along(axis, out.box),
                walk_over_lines(in, axis),
                in.strides[axis],
                out.strides[axis],
                end_of(out.box, axis)};
  Dims turns = out.box.extent;
  if (reduce.what.slides) {
    turns[axis] = ceil_div(turns[axis], reduce.what.run);
    reduce.out.step[axis] *= reduce.what.run;
    reduce.position.step[axis] = reduce.what.run;
  }
  if (reduce.what.accumulates) {
    reduce.second_out = walk_over(sides[0]);
    reduce.earlier = walk_over(sides[1]);
    reduce.second_earlier = walk_over(sides[2]);
  }
  reduce.loops = arrange_loops(turns, reduce.walks());
  return reduce;
}

}  // namespace

Step elementwise_step(const Stage& stage, Precision precision, const Fragment& in, const Fragment& out,
                      std::span<const Fragment> sides) {
  if (stage.mapping() != nullptr) return map_for(stage, precision, in, out, sides);
  if (stage.reduction() != nullptr) return reduce_for(stage, in, out, sides);
  return Call{stage.user()->functions, in_whole_array(out.box, stage), in.at, in.strides, out.at, out.strides};
}

}  // namespace weft::plan
