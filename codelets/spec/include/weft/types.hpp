#pragma once

#include <cstddef>
#include <cstdint>

namespace weft {

/// Element types. Inputs may have any; outputs are float32, float64, complex64 or complex128.
enum class DType : std::uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  float32,
  float64,
  complex64,
  complex128,
};

enum class Precision : std::uint8_t { float32, float64 };

/// How a convolution continues its input `a b c d` past the edges.
enum class Boundary : std::uint8_t {
  zero,     ///< 0 0 | a b c d | 0 0
  nearest,  ///< a a | a b c d | d d
  reflect,  ///< b a | a b c d | d c
  mirror,   ///< c b | a b c d | c b
  wrap,     ///< c d | a b c d | a b
};

/// NumPy's name for the type.
const char* name_of(DType type);

std::size_t size_of(DType type);

inline bool is_complex(DType type) { return type == DType::complex64 || type == DType::complex128; }

/// The precision in which a type is computed by default: single for half floats and integers of up to 16 bits,
/// double for wider integers.
Precision precision_of(DType type);

inline DType real_type(Precision precision) {
  return precision == Precision::float32 ? DType::float32 : DType::float64;
}

inline DType complex_type(Precision precision) {
  return precision == Precision::float32 ? DType::complex64 : DType::complex128;
}

/// Whether it is one of the four types in which Weft computes.
inline bool is_floating(DType type) { return is_complex(type) || type == DType::float32 || type == DType::float64; }

}  // namespace weft
