#pragma once

#include <optional>
#include <string>

#include "weft/dims.hpp"
#include "weft/types.hpp"

namespace weft {

/// What a file says of its array.
struct ArrayInfo {
  DType type = DType::float32;
  Dims shape;
  bool fortran_order = false;
  /// Empty, or a letter for each axis: Z, Y and X for space, T for time, C for channels, S for colour, and I for the
  /// images of a stack.
  std::string axes = {};
  /// In micrometres along Z, Y and X; 0 where unknown. Without `axes`, those are the last three.
  std::array<double, 3> voxel_size = {};
  /// Of an MRC file. A result of the same shape takes its place in space from it.
  std::string mrc_header = {};
  bool is_table = false;  ///< text, read as two dimensions in double precision

  [[nodiscard]] Dims strides() const { return fortran_order ? fortran_strides(shape) : c_strides(shape); }
  /// All but those of time, channels, colour and images.
  [[nodiscard]] Dims spatial_axes() const;
};

/// What a raw file cannot say.
struct RawLayout {
  std::optional<DType> type = {};
  Dims shape = {};  ///< in C order; empty for one dimension that fills the file
  bool big_endian = false;
};

}  // namespace weft
