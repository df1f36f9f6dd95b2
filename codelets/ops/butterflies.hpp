// Forward transforms of a few points held in registers, unrolled at compile time.
#pragma once

#include <numbers>
#include <utility>

#include "ops/unroll.hpp"
#include "weft/complex.hpp"

namespace weft::ops {

template <int Value>
struct Constant {
  static constexpr int value = Value;
};

template <class Body, int... Values>
WEFT_HD void unrolled(Body& body, std::integer_sequence<int, Values...>) {
  (body(Constant<Values>{}), ...);
}

/// Calls `body(Constant<i>{})` for each i below Count.
template <int Count, class Body>
WEFT_HD void unrolled(Body body) {
  unrolled(body, std::make_integer_sequence<int, Count>{});
}

/// cos(2 pi numerator / denominator), by its series.
constexpr double cosine_of_turn(int numerator, int denominator) {
  const int reduced = (numerator % denominator + denominator) % denominator;
  const long double angle =
      2 * std::numbers::pi_v<long double> * (2 * reduced > denominator ? denominator - reduced : reduced) / denominator;
  long double term = 1;
  long double sum = 1;
  for (int power = 2; power < 50; power += 2) sum += term *= -angle * angle / (power * (power - 1));
  return static_cast<double>(sum);
}

template <int Numerator, int Denominator>
inline constexpr double kCos = cosine_of_turn(Numerator, Denominator);

template <int Numerator, int Denominator>
inline constexpr double kSin = cosine_of_turn(4 * Numerator - Denominator, 4 * Denominator);

/// `value` times exp(-2 pi i Exponent / Modulus).
template <int Exponent, int Modulus, class Real>
WEFT_HD Complex<Real> rotate(Complex<Real> value) {
  if constexpr (Exponent == 0) {
    return value;
  } else if constexpr (4 * Exponent == Modulus) {
    return {value.im, -value.re};
  } else if constexpr (2 * Exponent == Modulus) {
    return {-value.re, -value.im};
  } else {
    return value * Complex<Real>{Real(kCos<Exponent, Modulus>), Real(-kSin<Exponent, Modulus>)};
  }
}

/// The first factor in which a composite size is split: a whole prime power if others remain, since coprime factors
/// need no twiddles between them.
template <int Size>
inline constexpr int kFirstFactor = (Size & -Size) == Size ? 4
                                    : Size % 2 == 0        ? (Size & -Size)
                                                           : 3;

// NOLINTBEGIN(modernize-avoid-c-arrays): GPU code cannot index a std::array
template <int Size, class Real>
WEFT_HD void butterfly(Complex<Real> (&v)[Size]) {
  using Point = Complex<Real>;
  if constexpr (Size == 2) {
    const Point difference = v[0] - v[1];
    v[0] = v[0] + v[1];
    v[1] = difference;
  } else if constexpr (Size == 3) {
    const Point sum = v[1] + v[2];
    const Point middle = v[0] + sum * Real(-0.5);
    const Point side = rotate<1, 4>(v[1] - v[2]) * Real(kSin<1, 3>);
    v[0] = v[0] + sum;
    v[1] = middle + side;
    v[2] = middle - side;
  } else if constexpr (Size == 4) {
    const Point even_sum = v[0] + v[2];
    const Point even_difference = v[0] - v[2];
    const Point odd_sum = v[1] + v[3];
    const Point odd_difference = rotate<1, 4>(v[1] - v[3]);
    v[0] = even_sum + odd_sum;
    v[1] = even_difference + odd_difference;
    v[2] = even_sum - odd_sum;
    v[3] = even_difference - odd_difference;
  } else if constexpr (Size == 5) {
    const Point outer_sum = v[1] + v[4];
    const Point inner_sum = v[2] + v[3];
    const Point outer_side = rotate<1, 4>(v[1] - v[4]);
    const Point inner_side = rotate<1, 4>(v[2] - v[3]);
    const Point near = v[0] + outer_sum * Real(kCos<1, 5>) + inner_sum * Real(kCos<2, 5>);
    const Point far = v[0] + outer_sum * Real(kCos<2, 5>) + inner_sum * Real(kCos<1, 5>);
    const Point near_side = outer_side * Real(kSin<1, 5>) + inner_side * Real(kSin<2, 5>);
    const Point far_side = outer_side * Real(kSin<2, 5>) - inner_side * Real(kSin<1, 5>);
    v[0] = v[0] + outer_sum + inner_sum;
    v[1] = near + near_side;
    v[2] = far + far_side;
    v[3] = far - far_side;
    v[4] = near - near_side;
  } else {
    // Cooley-Tukey for powers of two, and Good's index maps otherwise.
    constexpr int kA = kFirstFactor<Size>;
    constexpr int kB = Size / kA;
    constexpr bool kCoprime = kB % 2 != 0;
    Point rows[kA][kB];
    unrolled<kB>([&](auto column_index) {
      constexpr int kColumn = decltype(column_index)::value;
      Point column[kA];
      WEFT_UNROLL
      for (int a = 0; a < kA; ++a) column[a] = v[(kB * a + (kCoprime ? kA : 1) * kColumn) % Size];
      butterfly(column);
      unrolled<kA>([&](auto row_index) {
        constexpr int kRow = decltype(row_index)::value;
        rows[kRow][kColumn] = rotate<kCoprime ? 0 : kRow * kColumn, Size>(column[kRow]);
      });
    });
    WEFT_UNROLL
    for (int a = 0; a < kA; ++a) butterfly(rows[a]);
    WEFT_UNROLL
    for (int k = 0; k < Size; ++k) v[k] = rows[k % kA][kCoprime ? k % kB : k / kA];
  }
}
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace weft::ops
