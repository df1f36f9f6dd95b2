#include "spec/copy.hpp"

#include <limits>
#include <numeric>
#include <tuple>

#include "spec/box.hpp"

namespace weft {

CopyShape merged(const CopyShape& shape) {
  CopyShape result{shape.width, {}, {}, {}};
  for (int axis = 0; axis < shape.extent.size(); ++axis) {
    const Index extent = shape.extent[axis];
    if (extent == 1) continue;
    const int last = result.extent.size() - 1;
    if (last >= 0 && result.from[last] == shape.from[axis] * extent && result.to[last] == shape.to[axis] * extent) {
      result.extent[last] *= extent;
      result.from[last] = shape.from[axis];
      result.to[last] = shape.to[axis];
    } else {
      result.extent.push_back(extent);
      result.from.push_back(shape.from[axis]);
      result.to.push_back(shape.to[axis]);
    }
  }
  return result.extent.empty() ? CopyShape{shape.width, {1}, {shape.width}, {shape.width}} : result;
}

CopyShape copy_shape(const Dims& extent, const Dims& from_strides, const Dims& to_strides, DType type) {
  CopyShape shape{width_of(type), {}, {}, {}};
  for (const Index axis : memory_order(extent, to_strides)) {
    shape.extent.push_back(extent[axis]);
    shape.from.push_back(from_strides[axis] * shape.width);
    shape.to.push_back(to_strides[axis] * shape.width);
  }
  return merged(shape);
}

bool has_dense_rows(const CopyShape& shape) {
  return shape.from.back() == shape.width && shape.to.back() == shape.width;
}

namespace {

/// The first plane of a copy, and the loops that reach the others.
std::pair<Plane, CopyShape> as_planes(const CopyShape& shape) {
  int rank = shape.extent.size();
  const Index row_bytes = has_dense_rows(shape) ? shape.extent[--rank] * shape.width : shape.width;
  const auto is_pitch = [&](Index stride) { return stride >= row_bytes && stride <= std::numeric_limits<int>::max(); };
  int tallest = -1;
  for (int axis = 0; axis < rank; ++axis) {
    const bool taller = tallest < 0 || shape.extent[axis] >= shape.extent[tallest];
    if (taller && is_pitch(shape.from[axis]) && is_pitch(shape.to[axis])) tallest = axis;
  }
  Plane plane{0, 0, row_bytes, 1, row_bytes, row_bytes};
  CopyShape outer = shape;
  if (tallest >= 0) {
    plane = {0, 0, row_bytes, shape.extent[tallest], shape.from[tallest], shape.to[tallest]};
    outer.extent[tallest] = 1;
  }
  outer.extent = Dims(outer.extent.begin(), outer.extent.begin() + rank);
  return {plane, outer};
}

}  // namespace

bool suits_dma(const CopyShape& shape) {
  const auto [plane, outer] = as_planes(shape);
  return (plane.row_bytes >= 64 || plane.rows <= 64) &&
         (outer.extent.product() <= 4 || plane.row_bytes * plane.rows >= 1 << 17);
}

bool needs_staging(const CopyShape& shape, bool downloads) {
  const Plane plane = as_planes(shape).first;
  return !suits_dma(shape) ||
         (downloads && plane.row_bytes < (8 << 10) && plane.rows > 64 && plane.to_pitch % 4096 == 0);
}

bool is_short_run(const CopyShape& shape) {
  return shape.extent.size() == 1 && has_dense_rows(shape) && shape.bytes() <= (4 << 20);
}

void for_each_plane(const CopyShape& shape, const std::function<void(const Plane&)>& visit) {
  auto [plane, outer] = as_planes(shape);
  for_each_offset(outer, outer.extent.size(), [&](Index from, Index to) {
    plane.from_offset = from;
    plane.to_offset = to;
    visit(plane);
  });
}

std::vector<CopyPart> split(const CopyShape& shape, Index limit) {
  std::vector<CopyPart> parts;
  for (const Box& box : runs_of(shape.extent, std::max<Index>(limit / shape.width, 1))) {
    const auto offset = [&](const Dims& strides) {
      return std::inner_product(box.start.begin(), box.start.end(), strides.begin(), Index{0});
    };
    parts.push_back({offset(shape.from), offset(shape.to), {shape.width, box.extent, shape.from, shape.to}});
  }
  return parts;
}

}  // namespace weft
