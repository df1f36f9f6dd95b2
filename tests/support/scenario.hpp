// Seeded random jobs, and arrays laid out in awkward ways to hold them.
#pragma once

#include <optional>
#include <random>

#include "support/oracle.hpp"

namespace weft::test {

/// The same on every standard library.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}
  Index between(Index low, Index high) {
    return low + static_cast<Index>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(Index odds) { return between(1, odds) == 1; }
  /// From 1 to `high`, each octave about as often.
  Index up_to(Index high);
  Dims permutation(int size);

 private:
  std::mt19937_64 engine_;
};

/// Zero-mean values, as far as the type allows, that it holds exactly.
Grid random_grid(const Dims& shape, DType type, Random& random);

/// Elements in a block of bytes.
struct Storage {
  DType type = DType::float32;
  Dims shape;
  Dims strides;
  Index first = 0;  ///< bytes to element 0
  Index bytes = 0;

  static Storage packed(const Dims& shape, DType type);
  /// Often packed; otherwise with its axes in any order, gaps, and axes that run backwards.
  static Storage random(const Dims& shape, DType type, Random& random);

  /// The part of `grid` from index `start` on.
  void write(const Grid& grid, const Dims& start, std::byte* block) const;
  void read(const std::byte* block, const Dims& start, Grid& grid) const;
};

struct Scenario {
  enum class Kind { fft, ifft, rfft, irfft, convolve, correlate };
  Kind kind = Kind::fft;
  Dims in_shape;
  Dims kernel_shape;
  Dims out_shape;
  DType in_type = DType::complex64;
  DType kernel_type = DType::float32;
  DType out_type = DType::complex64;
  Dims axes;
  int norm = 0;  ///< numbered as weft::Norm
  int mode = 1;  ///< numbered as weft::Mode
  Boundary boundary = Boundary::zero;
  Dims origin;
  Dims offsets;  ///< as the oracle takes them

  /// `size` bounds the elements of the input.
  static Scenario random_transform(Random& random, Index size);
  static Scenario random_convolution(Random& random, Index size);

  /// Each derives the rest from the fields above it.
  static Scenario transform(Kind kind, const Dims& real_shape, const Dims& axes, Precision precision);
  void derive_convolution();

  [[nodiscard]] bool convolves() const { return kind == Kind::convolve || kind == Kind::correlate; }
  [[nodiscard]] long double scale() const;
  [[nodiscard]] Grid expected(const Grid& in, const Grid& kernel) const;
  [[nodiscard]] double error(const Grid& actual, const Grid& in, const Grid& kernel) const;
  [[nodiscard]] std::string text() const;
};

}  // namespace weft::test
