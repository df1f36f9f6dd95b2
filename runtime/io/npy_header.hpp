#pragma once

#include "io/file.hpp"
#include "weft/types.hpp"

namespace weft::io {

struct NpyHeader {
  DType type = DType::float32;
  Dims shape;
  bool fortran_order = false;
  bool swapped = false;  ///< the bytes are not in this machine's order
  Index data_offset = 0;
};

/// Also checks that the file holds all the data.
NpyHeader read_npy_header(const InputFile& file);

/// All that comes before the data.
std::string format_npy_header(DType type, const Dims& shape, bool fortran_order);

/// Turns elements read from a `swapped` file into this machine's.
void swap_bytes(void* data, Index count, DType type);

}  // namespace weft::io
