#include "plan/line_maps.hpp"

#include <algorithm>

#include "spec/cpu_method.hpp"

namespace weft::plan {
namespace {

std::optional<LineMap> as_line_map(const Stage& stage, int axis, Index outputs) {
  constexpr std::array kLinear{PointKind::scale, PointKind::conjugate, PointKind::rotate, PointKind::real_part,
                               PointKind::imaginary_part};
  LineMap map{stage.axis == kNoAxis ? std::vector<Term>{{0, outputs}} : stage.mapping()->terms, {}};
  for (const MapOp& step : stage.mapping()->ops) {
    if (!std::ranges::contains(kLinear, step.op.kind) || (step.axis >= 0 && step.axis != axis)) return std::nullopt;
    map.ops.push_back(step.op);
  }
  return map;
}

}  // namespace

std::optional<std::pair<LineMap, LineMap>> line_maps(std::span<const Stage> stages, std::span<const StageBoxes> boxes,
                                                     DType in, Precision precision, const Device& device) {
  if (device.vector_bytes == 0 || stages.size() < 3 || !stages[1].joins_maps) return std::nullopt;
  const Stage& transform = stages[1];
  const int axis = transform.axis;
  const Index samples = boxes[0].in.extent[axis];
  const bool has_whole_lines = boxes[0].in.start[axis] == 0 && boxes[2].out.extent[axis] == samples &&
                               boxes[2].out.start[axis] == 0 && boxes[0].in == boxes[2].out;
  if (in != real_type(precision) || stages[2].type != in || !has_whole_lines ||
      !suits_mapped_sweep(transform.length, boxes[0].in.extent.product() / samples))
    return std::nullopt;
  std::optional<LineMap> before = as_line_map(stages[0], axis, samples);
  std::optional<LineMap> after = as_line_map(stages[2], axis, samples);
  if (!before || !after) return std::nullopt;
  return std::pair{*std::move(before), *std::move(after)};
}

}  // namespace weft::plan
