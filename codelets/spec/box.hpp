// Arithmetic on shapes, strides and boxes.
#pragma once

#include <optional>
#include <vector>

#include "weft/dims.hpp"
#include "weft/types.hpp"

namespace weft {

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

inline Index width_of(DType type) { return static_cast<Index>(size_of(type)); }
inline Index bytes_of(const Dims& shape, DType type) { return shape.product() * width_of(type); }

inline Box whole(const Dims& shape) { return {Dims::filled(shape.size(), 0), shape}; }
inline Index end_of(const Box& box, Index axis) { return box.start[axis] + box.extent[axis]; }

/// 0, 1, 2 ...: the axes in C order.
Dims all_axes(int rank);

Dims with_extent(Dims shape, int axis, Index extent);
/// With `value` as a new element at `position`.
Dims inserted(const Dims& dims, int position, Index value);

std::optional<Box> intersect(const Box& a, const Box& b);
bool contains(const Box& outer, const Box& inner);

/// The axes from the slowest to the fastest in memory. Axes that do not move (one element, or stride 0) come first.
Dims memory_order(const Dims& shape, const Dims& strides);

/// The strides of a packed array whose axes lie in `order`, slowest first.
Dims packed_strides(const Dims& shape, const Dims& order);

/// Cuts `region` into boxes of at most `extent`, listed with the last axis of `order` varying fastest.
std::vector<Box> tile(const Box& region, const Dims& extent, const Dims& order);

/// Cuts an array into boxes of at most `limit` elements that follow one another in C order. The first is the largest.
std::vector<Box> runs_of(const Dims& shape, Index limit);

}  // namespace weft
