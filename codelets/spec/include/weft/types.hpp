#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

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
  complex_int8,  ///< interleaved I and Q, as a radio's digitiser gives them
  complex_int16,
};

inline constexpr std::array kAllTypes{DType::boolean,   DType::int8,       DType::uint8,        DType::int16,
                                      DType::uint16,    DType::int32,      DType::uint32,       DType::int64,
                                      DType::uint64,    DType::float16,    DType::float32,      DType::float64,
                                      DType::complex64, DType::complex128, DType::complex_int8, DType::complex_int16};

enum class Precision : std::uint8_t { float32, float64 };

/// How a convolution continues its input `a b c d` past the edges.
enum class Boundary : std::uint8_t {
  zero,     ///< 0 0 | a b c d | 0 0
  nearest,  ///< a a | a b c d | d d
  reflect,  ///< b a | a b c d | d c
  mirror,   ///< c b | a b c d | c b
  wrap,     ///< c d | a b c d | a b
};

/// NumPy's name for the type, or such as "complex-int16".
const char* name_of(DType type);
std::optional<DType> type_named(std::string_view name);

std::size_t size_of(DType type);

inline bool is_complex(DType type) { return type >= DType::complex64; }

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
inline bool is_floating(DType type) { return type >= DType::float32 && type <= DType::complex128; }

}  // namespace weft
