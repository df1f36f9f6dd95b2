// The bytes of an array that lies in a file, as if it were packed and in this machine's byte order.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "io/file.hpp"
#include "spec/copy.hpp"

namespace weft::io {

/// Any number of threads may use one at once. Ranges hold whole elements.
class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  virtual void read(Index offset, Index bytes, std::byte* to) = 0;
  virtual void write(Index offset, Index bytes, const std::byte* from);

  /// The file's side of `shape` has positive strides that fall from the first axis to the last. The other side is
  /// packed.
  void read_box(Index offset, const CopyShape& shape, std::byte* to);
  void write_box(Index offset, const CopyShape& shape, const std::byte* from);
};

/// Pieces of `piece_bytes` each that start at `offsets` in a file.
std::shared_ptr<Store> stored_in(std::shared_ptr<const InputFile> file, std::vector<Index> offsets, Index piece_bytes);
std::shared_ptr<Store> stored_in(std::shared_ptr<const OutputFile> file, Index offset);
std::shared_ptr<Store> stored_in(std::vector<std::byte> bytes);
/// A file without a name, whose space is taken at once.
std::shared_ptr<Store> scratch_store(const std::filesystem::path& folder, Index bytes);

/// The same elements, if the file has the other byte order.
std::shared_ptr<Store> in_native_order(std::shared_ptr<Store> store, DType type, bool is_big_endian);

/// Data that can be read only in whole blocks, one after another in the packed array.
struct Blocks {
  Index bytes;
  std::function<Index(Index offset)> block_at;
  std::function<void(Index block, Store& packed)> decode;
};

/// Decodes each block when it is first read, into a scratch file if the array is large. Boxes of any shape then cost
/// one decoding.
std::shared_ptr<Store> decoded(Blocks blocks, const std::filesystem::path& scratch_folder);

/// The same copy with positive strides on one side, falling from the first axis to the last.
CopyPart in_file_order(const CopyShape& shape, Dims CopyShape::* file_side);

}  // namespace weft::io
