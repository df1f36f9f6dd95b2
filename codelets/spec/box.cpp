#include "spec/box.hpp"

#include <cstdlib>
#include <limits>
#include <numeric>
#include <span>

namespace weft {

Dims all_axes(int rank) {
  Dims axes = Dims::filled(rank, 0);
  std::ranges::iota(axes, 0);
  return axes;
}

Index Dims::product() const {
  constexpr Index kLimit = Index{1} << 58;
  Index count = 1;
  for (const Index extent : *this) {
    if (__builtin_mul_overflow(count, extent, &count) || count > kLimit) {
      throw Error(ErrorCode::invalid_argument, "the shape " + to_string(*this) + " is too large to address");
    }
  }
  return count;
}

std::string to_string(const Dims& dims, const char* separator) {
  std::string text;
  for (const Index value : dims) text += (text.empty() ? "" : separator) + std::to_string(value);
  return text;
}

Dims c_strides(const Dims& shape) { return packed_strides(shape, all_axes(shape.size())); }

Dims fortran_strides(const Dims& shape) {
  Dims order = all_axes(shape.size());
  std::reverse(order.begin(), order.end());
  return packed_strides(shape, order);
}

Dims with_extent(Dims shape, int axis, Index extent) {
  shape[axis] = extent;
  return shape;
}

Dims inserted(const Dims& dims, int position, Index value) {
  Dims wider = dims;
  wider.push_back(value);
  std::rotate(wider.begin() + position, wider.end() - 1, wider.end());
  return wider;
}

std::optional<Box> intersect(const Box& a, const Box& b) {
  Box common = a;
  for (int axis = 0; axis < a.start.size(); ++axis) {
    common.start[axis] = std::max(a.start[axis], b.start[axis]);
    common.extent[axis] = std::min(end_of(a, axis), end_of(b, axis)) - common.start[axis];
    if (common.extent[axis] <= 0) return std::nullopt;
  }
  return common;
}

bool contains(const Box& outer, const Box& inner) { return intersect(outer, inner) == inner; }

Dims memory_order(const Dims& shape, const Dims& strides) {
  const auto pace = [&](Index axis) {
    return shape[axis] == 1 || strides[axis] == 0 ? std::numeric_limits<Index>::max() : std::abs(strides[axis]);
  };
  Dims order = all_axes(shape.size());
  const std::span axes(order);
  [[assume(axes.size() <= Dims::kCapacity)]];  // Or GCC warns of std::sort's path for long ranges
  std::ranges::sort(axes, {}, [&](Index axis) { return std::pair(-pace(axis), axis); });
  return order;
}

Dims packed_strides(const Dims& shape, const Dims& order) {
  Dims strides = shape;
  Dims inner;
  for (int position = order.size() - 1; position >= 0; --position) {
    strides[order[position]] = inner.product();
    inner.push_back(shape[order[position]]);
  }
  return strides;
}

std::vector<Box> tile(const Box& region, const Dims& extent, const Dims& order) {
  std::vector<Box> boxes{region};
  for (const Index axis : order) {
    std::vector<Box> finer;
    for (Box box : boxes) {
      for (const Index end = end_of(box, axis); box.start[axis] < end; box.start[axis] += extent[axis]) {
        box.extent[axis] = std::min(extent[axis], end - box.start[axis]);
        finer.push_back(box);
      }
    }
    boxes = std::move(finer);
  }
  return boxes;
}

std::vector<Box> runs_of(const Dims& shape, Index limit) {
  Dims extent = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    extent[axis] = ceil_div(shape[axis], ceil_div(shape[axis], limit));
    limit = extent[axis] == shape[axis] ? limit / shape[axis] : 1;
  }
  return tile(whole(shape), extent, all_axes(shape.size()));
}

}  // namespace weft
