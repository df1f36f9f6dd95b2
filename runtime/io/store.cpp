#include "io/store.hpp"

#include <bit>
#include <cstring>
#include <map>
#include <mutex>

#include "spec/box.hpp"

namespace weft::io {
namespace {

class PiecedStore final : public Store {
 public:
  PiecedStore(std::shared_ptr<const InputFile> file, std::vector<Index> offsets, Index piece_bytes)
      : file_(std::move(file)), offsets_(std::move(offsets)), piece_bytes_(piece_bytes) {}

  void read(Index offset, Index bytes, std::byte* to) override {
    for (Index done = 0, part = 0; done < bytes; done += part) {
      const Index into = (offset + done) % piece_bytes_;
      part = std::min(bytes - done, piece_bytes_ - into);
      file_->read(offsets_.at((offset + done) / piece_bytes_) + into, part, to + done);
    }
  }

 private:
  std::shared_ptr<const InputFile> file_;
  std::vector<Index> offsets_;
  Index piece_bytes_;
};

class WrittenStore final : public Store {
 public:
  WrittenStore(std::shared_ptr<const WritableFile> file, Index start) : file_(std::move(file)), start_(start) {}

  void read(Index offset, Index bytes, std::byte* to) override { file_->read(start_ + offset, bytes, to); }
  void write(Index offset, Index bytes, const std::byte* from) override { file_->write(start_ + offset, bytes, from); }

 private:
  std::shared_ptr<const WritableFile> file_;
  Index start_;
};

class MemoryStore final : public Store {
 public:
  explicit MemoryStore(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}

  void read(Index offset, Index bytes, std::byte* to) override { std::memcpy(to, bytes_.data() + offset, bytes); }
  void write(Index offset, Index bytes, const std::byte* from) override {
    std::memcpy(bytes_.data() + offset, from, bytes);
  }

 private:
  std::vector<std::byte> bytes_;
};

class SwappedStore final : public Store {
 public:
  SwappedStore(std::shared_ptr<Store> inner, Index width) : inner_(std::move(inner)), width_(width) {}

  void read(Index offset, Index bytes, std::byte* to) override {
    inner_->read(offset, bytes, to);
    (width_ == 2 ? swap<2> : width_ == 4 ? swap<4> : swap<8>)(to, bytes);
  }

 private:
  template <int Width>
  static void swap(std::byte* data, Index bytes) {
    for (std::byte* number = data; number != data + bytes; number += Width) std::reverse(number, number + Width);
  }

  std::shared_ptr<Store> inner_;
  Index width_;
};

class DecodedStore final : public Store {
 public:
  DecodedStore(Blocks blocks, std::filesystem::path folder) : blocks_(std::move(blocks)), folder_(std::move(folder)) {}

  void read(Index offset, Index bytes, std::byte* to) override {
    const Index first = blocks_.block_at(offset);
    const Index last = blocks_.block_at(offset + bytes - 1);
    for (Index number = first; number <= last; ++number) {
      Block& block = find(number);
      const std::scoped_lock lock(block.mutex);
      if (!block.is_decoded) blocks_.decode(number, *packed_);
      block.is_decoded = true;
    }
    packed_->read(offset, bytes, to);
  }

 private:
  struct Block {
    std::mutex mutex;
    bool is_decoded = false;
  };

  Block& find(Index number) {
    constexpr Index kMostInMemory = Index{16} << 20;
    const std::scoped_lock lock(mutex_);
    if (!packed_)
      packed_ = blocks_.bytes <= kMostInMemory ? stored_in(std::vector<std::byte>(blocks_.bytes))
                                               : scratch_store(folder_, blocks_.bytes);
    return met_[number];
  }

  Blocks blocks_;
  std::filesystem::path folder_;
  std::mutex mutex_;
  std::map<Index, Block> met_;
  std::shared_ptr<Store> packed_;
};

/// Calls `visit(offset, packed_offset, run_bytes, runs, pitch)` for each series of contiguous runs in the file.
template <class Visit>
void for_each_series(const CopyShape& shape, const Dims& strides, Visit visit) {
  CopyShape loops{shape.width, shape.extent, strides, c_strides(shape.extent)};
  for (Index& stride : loops.to) stride *= shape.width;
  loops = merged(loops);
  int rank = loops.extent.size();
  const Index run_bytes = loops.from.back() == shape.width ? loops.extent[--rank] * shape.width : shape.width;
  const Index runs = rank > 0 ? loops.extent[rank - 1] : 1;
  const Index pitch = rank > 0 ? loops.from[rank - 1] : run_bytes;
  for_each_offset(loops, std::max(rank - 1, 0),
                  [&](Index offset, Index packed) { visit(offset, packed, run_bytes, runs, pitch); });
}

}  // namespace

void Store::write(Index /*offset*/, Index /*bytes*/, const std::byte* /*from*/) {
  throw Error(ErrorCode::write_failed, "a file that was opened for reading cannot be written; create the output");
}

void Store::read_box(Index offset, const CopyShape& shape, std::byte* to) {
  // Runs this close together cost less to read with their gaps than one by one.
  constexpr Index kClosePitch = 4096;
  std::vector<std::byte> span;
  for_each_series(shape, shape.from, [&](Index start, Index packed, Index run_bytes, Index runs, Index pitch) {
    const Index group = pitch <= kClosePitch ? 64 * kClosePitch / pitch : 1;
    for (Index run = 0; run < runs; run += group) {
      const Index count = std::min(group, runs - run);
      std::byte* target = to + packed + run * run_bytes;
      if (count == 1) {
        read(offset + start + run * pitch, run_bytes, target);
        continue;
      }
      span.resize((count - 1) * pitch + run_bytes);
      read(offset + start + run * pitch, std::ssize(span), span.data());
      for (Index kept = 0; kept < count; ++kept) std::memcpy(target + kept * run_bytes, &span[kept * pitch], run_bytes);
    }
  });
}

void Store::write_box(Index offset, const CopyShape& shape, const std::byte* from) {
  for_each_series(shape, shape.to, [&](Index start, Index packed, Index run_bytes, Index runs, Index pitch) {
    for (Index run = 0; run < runs; ++run)
      write(offset + start + run * pitch, run_bytes, from + packed + run * run_bytes);
  });
}

std::shared_ptr<Store> stored_in(std::shared_ptr<const InputFile> file, std::vector<Index> offsets, Index piece_bytes) {
  return std::make_shared<PiecedStore>(std::move(file), std::move(offsets), piece_bytes);
}

std::shared_ptr<Store> stored_in(std::shared_ptr<const OutputFile> file, Index offset) {
  return std::make_shared<WrittenStore>(std::move(file), offset);
}

std::shared_ptr<Store> stored_in(std::vector<std::byte> bytes) {
  return std::make_shared<MemoryStore>(std::move(bytes));
}

std::shared_ptr<Store> scratch_store(const std::filesystem::path& folder, Index bytes) {
  return std::make_shared<WrittenStore>(std::make_shared<ScratchFile>(folder, bytes), 0);
}

std::shared_ptr<Store> in_native_order(std::shared_ptr<Store> store, DType type, bool is_big_endian) {
  const Index width = width_of(type) / (is_complex(type) ? 2 : 1);
  if (width == 1 || is_big_endian == (std::endian::native == std::endian::big)) return store;
  return std::make_shared<SwappedStore>(std::move(store), width);
}

std::shared_ptr<Store> decoded(Blocks blocks, const std::filesystem::path& scratch_folder) {
  return std::make_shared<DecodedStore>(std::move(blocks), scratch_folder);
}

CopyPart in_file_order(const CopyShape& shape, Dims CopyShape::* file_side) {
  CopyPart part{0, 0, {shape.width}};
  for (const Index axis : memory_order(shape.extent, shape.*file_side)) {
    const Index sign = (shape.*file_side)[axis] < 0 ? -1 : 1;
    part.from_offset += sign < 0 ? (shape.extent[axis] - 1) * shape.from[axis] : 0;
    part.to_offset += sign < 0 ? (shape.extent[axis] - 1) * shape.to[axis] : 0;
    part.shape.extent.push_back(shape.extent[axis]);
    part.shape.from.push_back(sign * shape.from[axis]);
    part.shape.to.push_back(sign * shape.to[axis]);
  }
  return part;
}

}  // namespace weft::io
