// What the description of a TIFF file's first page says of the whole stack: as ImageJ, OME or tifffile writes it.
#pragma once

#include <vector>

#include "io/file.hpp"
#include "weft/array_info.hpp"

namespace weft::io {

/// What the TIFF tags themselves say.
struct TiffPages {
  ArrayInfo page;  ///< of one; its axes are YX, YXS or SYX
  Index count = 1;
  std::array<double, 2> resolution = {};  ///< pixels in a unit, along Y and X
  bool is_in_centimetres = false;
};

struct TiffStack {
  ArrayInfo info;
  Index planes = 1;                       ///< may exceed the pages, where ImageJ wrote only the first page's directory
  std::vector<Index> page_of_plane = {};  ///< empty if they are in order
};

TiffStack read_description(const std::string& text, const TiffPages& pages, const InputFile& file);

/// The trailing axes of `info` that make one page: 3 if it ends in colour, or else 2.
int page_rank(const ArrayInfo& info);
std::string write_description(const ArrayInfo& info);

}  // namespace weft::io
