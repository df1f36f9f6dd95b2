// Memory that Weft allocates.
#pragma once

#include <memory>

#include "weft/view.hpp"

namespace weft {

/// An array that owns its memory: in one place, or spread over a runtime's GPUs. Pass it wherever an Input or an Output
/// is asked for. Copies share the elements, which are not initialised.
class Array : public Output {
 public:
  Array() = default;

  /// In ordinary host memory. Empty strides mean C order; others must pack the array.
  Array(const Dims& extents, DType element_type, const Dims& strides = {});

  /// Takes over pieces whose memory lasts as long as `owner`.
  Array(Output parts, std::shared_ptr<void> owner) : Output(std::move(parts)), owner_(std::move(owner)) {}

  /// In pinned host memory, which the GPUs read and write directly. Ordinary memory if there is no GPU.
  static Array pinned(const Dims& extents, DType element_type);

  /// Of an array in one piece.
  [[nodiscard]] const View& view() const;

  template <class Element>
  [[nodiscard]] Element* data() const {
    if (dtype_of<Element>() != type())
      throw Error(ErrorCode::invalid_argument, std::string("the array holds ") + name_of(type()));
    return static_cast<Element*>(view().data);
  }

 private:
  std::shared_ptr<void> owner_;
};

/// Pinned host memory, or ordinary memory if there is no GPU.
void* allocate_pinned(std::size_t bytes);
void free_pinned(void* memory) noexcept;

/// For `std::vector<float, weft::PinnedAllocator<float>>`.
template <class Element>
struct PinnedAllocator {
  using value_type = Element;

  PinnedAllocator() = default;
  template <class Other>
  PinnedAllocator(const PinnedAllocator<Other>& /*other*/) {}  // NOLINT(misc-explicit-constructor)

  Element* allocate(std::size_t count) { return static_cast<Element*>(allocate_pinned(count * sizeof(Element))); }
  void deallocate(Element* memory, std::size_t /*count*/) noexcept { free_pinned(memory); }
  bool operator==(const PinnedAllocator& /*other*/) const = default;
};

}  // namespace weft
