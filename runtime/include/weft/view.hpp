// Arrays that the caller owns, in host or GPU memory.
#pragma once

#include <complex>
#include <type_traits>
#include <vector>

#include "weft/complex.hpp"
#include "weft/dims.hpp"
#include "weft/types.hpp"

namespace weft {

/// The memory in which an array lies.
struct Location {
  enum class Kind : std::uint8_t { host, gpu, numa_node, file, other_rank };
  Kind kind = Kind::host;
  int number = 0;

  static Location host() { return {}; }
  /// By CUDA's number.
  static Location gpu(int number = 0) { return {Kind::gpu, number}; }
  /// A NUMA node other than the first, where StarPU keeps them apart (`STARPU_USE_NUMA=1`).
  static Location numa_node(int number) { return {Kind::numa_node, number}; }
  /// Of the view that an ArrayFile gives.
  static Location file() { return {Kind::file, 0}; }
  bool operator==(const Location& other) const = default;
};

template <class Element>
constexpr DType dtype_of() {
  using T = std::remove_cv_t<Element>;
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr int kStep = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 2 : sizeof(T) == 4 ? 4 : 6;
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8) + kStep);
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else {
    static_assert(std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>> ||
                  std::is_same_v<T, Complex<float>> || std::is_same_v<T, Complex<double>>);
    return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  }
}

/// A strided array. Strides count elements and may be negative; an input's may be 0. Empty strides mean C order.
template <class Void>
struct BasicView {
  Void* data = nullptr;
  DType type = DType::float32;
  Dims shape;
  Dims strides;
  Location location;

  BasicView() = default;
  BasicView(Void* first, DType element_type, const Dims& extents, const Dims& steps = {}, Location where = {})
      : data(first),
        type(element_type),
        shape(extents),
        strides(steps.empty() ? c_strides(extents) : steps),
        location(where) {}
  template <class Element>
  BasicView(Element* first, const Dims& extents, const Dims& steps = {}, Location where = {})
      : BasicView(first, dtype_of<Element>(), extents, steps, where) {}
  template <class Element>
  BasicView(Element* first, const Dims& extents, Location where) : BasicView(first, extents, {}, where) {}
  template <class Other>
  BasicView(const BasicView<Other>& other)  // NOLINT(misc-explicit-constructor): only adds const
      : BasicView(other.data, other.type, other.shape, other.strides, other.location) {}
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

/// A box of a larger array, from index `start` on.
template <class Void>
struct BasicPiece {
  Dims start;
  BasicView<Void> view;
};

/// An argument of a plan: one view, or pieces in several memories that cover the array once.
template <class Void>
struct BasicArgument {
  Dims shape;
  std::vector<BasicPiece<Void>> pieces;

  BasicArgument() = default;
  BasicArgument(const Dims& whole_shape, std::vector<BasicPiece<Void>> parts)
      : shape(whole_shape), pieces(std::move(parts)) {}
  template <class Other>
  BasicArgument(const BasicView<Other>& view)  // NOLINT(misc-explicit-constructor)
      : shape(view.shape), pieces{{Dims::filled(view.shape.size(), 0), view}} {}
  template <class Other>
  BasicArgument(const BasicArgument<Other>& other) : shape(other.shape) {  // NOLINT(misc-explicit-constructor)
    for (const auto& piece : other.pieces) pieces.push_back({piece.start, piece.view});
  }

  [[nodiscard]] DType type() const { return pieces.at(0).view.type; }
};

using Piece = BasicPiece<void>;
using Input = BasicArgument<const void>;
using Output = BasicArgument<void>;

}  // namespace weft
