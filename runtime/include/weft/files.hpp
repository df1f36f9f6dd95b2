// Arrays in files: NPY, MRC, TIFF, HDF5 (`file.h5:/dataset`), raw binary, and text tables for reading. The extension
// gives the format.
#pragma once

#include <filesystem>
#include <memory>

#include "weft/array.hpp"
#include "weft/array_info.hpp"

namespace weft {

namespace io {
struct Volume;
}

struct OpenOptions {
  RawLayout raw = {};
  /// Where compressed or tiled data is unpacked as it is first read; empty for the temporary folder.
  std::filesystem::path scratch_folder = {};
};

/// A file that plans read or write box by box, so that it may be larger than memory. Copies share the file.
class ArrayFile {
 public:
  /// Reads only the headers, and checks that the file holds all that they claim.
  static ArrayFile open(const std::string& name, const OpenOptions& options = {});
  /// Takes the disk space at once. The file appears, whole, at `commit`; until then an older one is untouched, and may
  /// be being read. An HDF5 file keeps its other datasets. Only NPY keeps a Fortran order.
  static ArrayFile create(const std::string& name, const ArrayInfo& info);

  [[nodiscard]] const ArrayInfo& info() const;
  /// For a plan or `Runtime::copy`, as long as the file lives. Its `data` is not an address, but its shape may be given
  /// axes of one element.
  [[nodiscard]] View view() const;
  /// Once all the elements are written. Arrays that were created in one HDF5 file appear together, at the first commit.
  void commit() const;

 private:
  explicit ArrayFile(std::shared_ptr<io::Volume> volume) : volume_(std::move(volume)) {}

  std::shared_ptr<io::Volume> volume_;
};

/// The file's path, without the name of an HDF5 dataset.
std::filesystem::path path_of(const std::string& name);

/// Throws unless the format can hold such an array. An index that it cannot hold as an integer becomes a float32.
ArrayInfo storable(const std::string& name, ArrayInfo info);

/// A whole file, in its own type and memory order.
Array load(const std::string& name, const OpenOptions& options = {});
/// `array` is in host memory.
void save(const std::string& name, const ConstView& array);

/// A file that appears whole or not at all.
void save_text(const std::filesystem::path& path, const std::string& text);
/// Throws what `save_text` would if the file clearly cannot be made, so that no work is wasted on it.
void check_writable(const std::filesystem::path& path);

/// For a program that is about to end on a signal: removes the files that are not yet committed. No file can be created
/// or committed afterwards. From any thread, but not from a signal handler.
void discard_unfinished_files();

}  // namespace weft
