#include "weft/array.hpp"

#include <map>
#include <mutex>

#include "api/arguments.hpp"
#include "cuda/device.hpp"
#include "host/memory.hpp"

namespace weft {
namespace {

std::shared_ptr<std::byte> pinned_if_useful(Index bytes) {
  return cuda::gpu_count() > 0 ? host::allocate_pinned(bytes) : host::allocate(bytes);
}

/// The owners of what `allocate_pinned` has handed out. Never destroyed, since static containers may free late.
struct PinnedBlocks {
  std::mutex mutex;
  std::map<void*, std::shared_ptr<std::byte>> owners;

  static PinnedBlocks& all() {
    static auto& blocks = *new PinnedBlocks;
    return blocks;
  }
};

}  // namespace

Array::Array(const Dims& extents, DType element_type, const Dims& strides) {
  detail::check_shape(extents, "array");
  const View layout(nullptr, element_type, extents, strides);
  if (layout.strides.size() != extents.size() ||
      copy_shape(extents, layout.strides, layout.strides, element_type).to != Dims{width_of(element_type)}) {
    detail::reject("the strides " + to_string(strides, ",") + " do not pack an array of " + to_string(extents));
  }
  const auto memory = host::allocate(bytes_of(extents, element_type));
  *this = {View(memory.get(), element_type, extents, strides), memory};
}

Array Array::pinned(const Dims& extents, DType element_type) {
  detail::check_shape(extents, "array");
  const auto memory = pinned_if_useful(bytes_of(extents, element_type));
  return {View(memory.get(), element_type, extents), memory};
}

const View& Array::view() const {
  if (pieces.size() != 1) detail::reject("the array is in " + std::to_string(pieces.size()) + " pieces, not one");
  return pieces.front().view;
}

void* allocate_pinned(std::size_t bytes) {
  if (bytes > std::size_t{1} << 60)
    throw Error(ErrorCode::out_of_memory, "cannot allocate " + std::to_string(bytes) + " bytes");
  const auto memory = pinned_if_useful(static_cast<Index>(bytes));
  PinnedBlocks& blocks = PinnedBlocks::all();
  const std::scoped_lock lock(blocks.mutex);
  return blocks.owners.emplace(memory.get(), memory).first->first;
}

void free_pinned(void* memory) noexcept {
  PinnedBlocks& blocks = PinnedBlocks::all();
  const std::scoped_lock lock(blocks.mutex);
  blocks.owners.erase(memory);
}

}  // namespace weft
