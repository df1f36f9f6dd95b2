// What each format provides, and what they share.
#pragma once

#include "io/volume.hpp"

namespace weft::io {

struct Source {
  std::shared_ptr<const InputFile> file;
  std::string extension;  ///< in lower case
  std::string dataset;
  RawLayout raw;
  std::filesystem::path scratch_folder;
};

struct Target {
  std::filesystem::path path;
  std::string extension;
  std::string dataset;
};

Volume open_npy(const Source& source);
Volume open_mrc(const Source& source);
Volume open_tiff(const Source& source);
Volume open_hdf5(const Source& source);
Volume open_raw(const Source& source);
Volume open_table(const Source& source);

/// `info` is storable.
Volume create_npy(const Target& target, const ArrayInfo& info);
Volume create_mrc(const Target& target, const ArrayInfo& info);
Volume create_tiff(const Target& target, const ArrayInfo& info);
Volume create_hdf5(const Target& target, const ArrayInfo& info);
Volume create_raw(const Target& target, const ArrayInfo& info);

/// Fails on a shape that is empty or too large, and returns the array's bytes.
Index checked_bytes(const InputFile& file, const ArrayInfo& info);

/// For data that lies packed from `offset` on. Fails if the file is too short for it.
Volume contiguous_volume(const Source& source, const ArrayInfo& info, Index offset, bool is_big_endian);

/// A file of `header` and then the packed data.
Volume volume_after(const Target& target, const ArrayInfo& info, const std::string& header);
/// The same for data at `offset` in a file whose other parts are written.
Volume volume_in(const std::shared_ptr<OutputFile>& file, const ArrayInfo& info, Index offset);

/// Without what is not a finite, positive size.
std::array<double, 3> plausible(std::array<double, 3> voxel_size);

}  // namespace weft::io
