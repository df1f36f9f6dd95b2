// Reading and writing elements of any type.
#pragma once

#include <cstring>

#include "weft/complex.hpp"
#include "weft/types.hpp"

namespace weft::ops {

struct Half {
  std::uint16_t bits;
};

struct Flag {
  std::uint8_t byte;
};

template <class Real, class Number>
WEFT_HD Complex<Real> to_complex(Number value) {
  return {static_cast<Real>(value), 0};
}

template <class Real, class Part>
WEFT_HD Complex<Real> to_complex(Complex<Part> value) {
  return {static_cast<Real>(value.re), static_cast<Real>(value.im)};
}

template <class Real>
WEFT_HD Complex<Real> to_complex(Flag value) {
  return {static_cast<Real>(value.byte != 0), 0};
}

template <class Real>
WEFT_HD Complex<Real> to_complex(Half value) {
  // Placed in a float's fields, the number is 2^112 too small, subnormals included.
  std::uint32_t bits = (value.bits & 0x8000U) << 16U | (value.bits & 0x7fffU) << 13U;
  if ((value.bits & 0x7c00U) == 0x7c00U) bits |= 0x7f800000U;
  float scaled = 0;
  memcpy(&scaled, &bits, sizeof scaled);
  return {static_cast<Real>(scaled * 0x1p112F), 0};
}

/// Calls `visit` with `data` as a pointer to the C++ type of its elements.
template <class Visit>
WEFT_HD auto with_elements(DType type, const void* data, Visit visit) {
  switch (type) {
    case DType::boolean: return visit(static_cast<const Flag*>(data));
    case DType::int8: return visit(static_cast<const std::int8_t*>(data));
    case DType::uint8: return visit(static_cast<const std::uint8_t*>(data));
    case DType::int16: return visit(static_cast<const std::int16_t*>(data));
    case DType::uint16: return visit(static_cast<const std::uint16_t*>(data));
    case DType::int32: return visit(static_cast<const std::int32_t*>(data));
    case DType::uint32: return visit(static_cast<const std::uint32_t*>(data));
    case DType::int64: return visit(static_cast<const std::int64_t*>(data));
    case DType::uint64: return visit(static_cast<const std::uint64_t*>(data));
    case DType::float16: return visit(static_cast<const Half*>(data));
    case DType::float32: return visit(static_cast<const float*>(data));
    case DType::float64: return visit(static_cast<const double*>(data));
    case DType::complex64: return visit(static_cast<const Complex<float>*>(data));
    case DType::complex_int8: return visit(static_cast<const Complex<std::int8_t>*>(data));
    case DType::complex_int16: return visit(static_cast<const Complex<std::int16_t>*>(data));
    default: return visit(static_cast<const Complex<double>*>(data));
  }
}

/// The same for the types that a result may have.
template <class Visit>
WEFT_HD void with_results(DType type, void* data, Visit visit) {
  switch (type) {
    case DType::int32: return visit(static_cast<std::int32_t*>(data));
    case DType::int64: return visit(static_cast<std::int64_t*>(data));
    case DType::float32: return visit(static_cast<float*>(data));
    case DType::float64: return visit(static_cast<double*>(data));
    case DType::complex64: return visit(static_cast<Complex<float>*>(data));
    default: return visit(static_cast<Complex<double>*>(data));
  }
}

template <class Number, class Real>
WEFT_HD void put(Number& result, Complex<Real> value) {
  result = static_cast<Number>(value.re);
}

template <class Part, class Real>
WEFT_HD void put(Complex<Part>& result, Complex<Real> value) {
  result = to_complex<Part>(value);
}

}  // namespace weft::ops
