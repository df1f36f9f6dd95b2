#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>

#include "weft/error.hpp"

namespace weft {

using Index = std::int64_t;

/// The most dimensions that an array may have.
inline constexpr int kMaxRank = 6;

/// One integer per axis: a shape, strides, an index or a list of axes.
class Dims {
 public:
  /// Above kMaxRank because the planner splits long axes in two.
  static constexpr int kCapacity = kMaxRank + 2;

  Dims() = default;
  Dims(std::initializer_list<Index> values) : Dims(values.begin(), values.end()) {}
  template <std::input_iterator Iterator>
  Dims(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<Index>(*first));
  }
  static Dims filled(int size, Index value) {
    Dims dims;
    while (dims.size() < size) dims.push_back(value);
    return dims;
  }

  void push_back(Index value) {
    if (size_ == kCapacity) {
      throw Error(ErrorCode::invalid_argument, "an array has at most " + std::to_string(kMaxRank) + " dimensions");
    }
    values_[size_++] = value;
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  Index& operator[](Index axis) { return values_[axis]; }
  Index operator[](Index axis) const { return values_[axis]; }
  [[nodiscard]] Index back() const { return values_[size_ - 1]; }
  Index* begin() { return values_.data(); }
  Index* end() { return begin() + size_; }
  [[nodiscard]] const Index* begin() const { return values_.data(); }
  [[nodiscard]] const Index* end() const { return begin() + size_; }
  [[nodiscard]] bool contains(Index value) const { return std::find(begin(), end(), value) != end(); }
  bool operator==(const Dims& other) const = default;

  /// The number of elements of a shape. Throws if it passes 2^58, so that sizes in bytes cannot overflow.
  [[nodiscard]] Index product() const;

 private:
  std::array<Index, kCapacity> values_{};
  int size_ = 0;
};

/// Such as "512x1024".
std::string to_string(const Dims& dims, const char* separator = "x");

/// The strides, in elements, of a packed array in C order.
Dims c_strides(const Dims& shape);

/// The strides, in elements, of a packed array in Fortran order.
Dims fortran_strides(const Dims& shape);

/// A rectangular part of an array.
struct Box {
  Dims start;
  Dims extent;
  bool operator==(const Box& other) const = default;
};

}  // namespace weft
