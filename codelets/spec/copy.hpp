// The one description of moving a box, whether within a memory or between two.
#pragma once

#include <functional>
#include <vector>

#include "spec/operand.hpp"

namespace weft {

/// Which elements go where. Axes run from the slowest to the fastest, and strides count bytes.
struct CopyShape {
  Index width = 1;  ///< bytes in an element
  Dims extent;
  Dims from;
  Dims to;

  [[nodiscard]] Index bytes() const { return extent.product() * width; }
};

struct Copy {
  Operand from;
  Operand to;
  CopyShape shape;
};

/// The same copy with neighbouring axes merged where both sides allow it, and at least one axis.
CopyShape merged(const CopyShape& shape);

/// Takes strides in elements. The result is merged, and follows the destination's memory order.
CopyShape copy_shape(const Dims& extent, const Dims& from_strides, const Dims& to_strides, DType type);

/// Whether the fastest axis is contiguous on both sides.
bool has_dense_rows(const CopyShape& shape);

/// Whether DMA engines can do the copy in few enough calls.
bool suits_dma(const CopyShape& shape);

/// Whether a copy between a GPU and pinned memory is better packed by host threads. Besides those that do not suit DMA,
/// that is a download of many short rows a multiple of 4 KiB apart, each of which would take DMA up to 7 us.
bool needs_staging(const CopyShape& shape, bool downloads);

/// Whether a copy is one short run of bytes, which CUDA takes from pageable memory before threads could be woken.
bool is_short_run(const CopyShape& shape);

/// What one pitched 2D copy can move. Offsets and pitches count bytes.
struct Plane {
  Index from_offset;
  Index to_offset;
  Index row_bytes;
  Index rows;
  Index from_pitch;
  Index to_pitch;
};

/// Visits as few planes as cover the copy, keeping to the pitches that CUDA accepts.
void for_each_plane(const CopyShape& shape, const std::function<void(const Plane&)>& visit);

struct CopyPart {
  Index from_offset;
  Index to_offset;
  CopyShape shape;
};

/// Cuts a copy along its slow axes into parts of at most `limit` bytes.
std::vector<CopyPart> split(const CopyShape& shape, Index limit);

/// Calls `visit(from_offset, to_offset)` for every index of the first `rank` axes.
template <class Visit>
void for_each_offset(const CopyShape& shape, int rank, Visit visit) {
  Dims index = Dims::filled(rank, 0);
  for (Index from = 0, to = 0;;) {
    visit(from, to);
    int axis = rank - 1;
    for (; axis >= 0 && ++index[axis] == shape.extent[axis]; --axis) {
      from -= (shape.extent[axis] - 1) * shape.from[axis];
      to -= (shape.extent[axis] - 1) * shape.to[axis];
      index[axis] = 0;
    }
    if (axis < 0) return;
    from += shape.from[axis];
    to += shape.to[axis];
  }
}

}  // namespace weft
