// Roots of unity: the twist of a folded line, and the twiddles of a split axis.
#pragma once

#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "ops/convert.hpp"
#include "spec/sweep.hpp"

namespace weft::ops {

/// exp(-2 pi i exponent / modulus), correctly rounded or nearly so.
template <class Real>
Complex<Real> unit_root(Index exponent, Index modulus) {
  const long double angle = -2 * std::numbers::pi_v<long double> * exponent / modulus;
  return {static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
}

/// Gives any power of one root as the product of two entries of a table about 2 sqrt(modulus) long.
struct Roots {
  const Complex<double>* table = nullptr;
  Index modulus = 1;
  int shift = 0;

  Roots() = default;
  Roots(const void* entries, Index root_modulus)
      : table(static_cast<const Complex<double>*>(entries)),
        modulus(root_modulus),
        shift((64 - std::countl_zero(static_cast<std::uint64_t>(root_modulus))) / 2) {}

  static std::vector<Complex<double>> make_table(Index modulus) {
    const Index fine = Index{1} << Roots(nullptr, modulus).shift;
    std::vector<Complex<double>> entries;
    entries.reserve(fine + modulus / fine + 1);
    for (Index exponent = 0; exponent < fine; ++exponent) entries.push_back(unit_root<double>(exponent, modulus));
    for (Index exponent = 0; exponent < modulus; exponent += fine) {
      entries.push_back(unit_root<double>(exponent, modulus));
    }
    return entries;
  }

  /// `exponent` lies in [0, modulus).
  template <class Real>
  [[nodiscard]] WEFT_HD Complex<Real> power(Index exponent) const {
    const Index fine = Index{1} << shift;
    return to_complex<Real>(table[exponent & (fine - 1)] * table[fine + (exponent >> shift)]);
  }
};

/// `entry(i)` for each i below `count`, as complex numbers of `precision`.
template <class Entry>
std::vector<std::byte> tabulate(Index count, Precision precision, Entry entry) {
  std::vector<std::byte> bytes(count * size_of(complex_type(precision)));
  for (Index i = 0; i < count; ++i) {
    if (precision == Precision::float32) {
      reinterpret_cast<Complex<float>*>(bytes.data())[i] = to_complex<float>(entry(i));
    } else {
      reinterpret_cast<Complex<double>*>(bytes.data())[i] = entry(i);
    }
  }
  return bytes;
}

/// The powers `exponent(i)` for each i below `count`.
template <class Exponent = std::identity>
std::vector<std::byte> powers_of_root(Index modulus, Index count, Precision precision, Exponent exponent = {}) {
  const std::vector<Complex<double>> table = Roots::make_table(modulus);
  const Roots roots(table.data(), modulus);
  return tabulate(count, precision, [&](Index i) { return roots.power<double>(exponent(i)); });
}

WEFT_HD Index twiddle_exponent(const Twiddle& twiddle, Index sample, Index column) {
  if (twiddle.exponent != Twiddle::Exponent::square) return sample * column;
  const __uint128_t position = sample + column;
  return static_cast<Index>(position * position % static_cast<std::uint64_t>(twiddle.modulus));
}

template <class Real>
WEFT_HD Complex<Real> twiddle_factor(const Twiddle& twiddle, const Roots& roots, Index sample, Index column) {
  const Complex<Real> root = roots.power<Real>(twiddle_exponent(twiddle, sample, column));
  return twiddle.conjugate ? conj(root) : root;
}

/// The twist of point j of a folded line of length N is the conjugate of the j-th power of this modulus's root.
constexpr Index twist_modulus(Index length) { return 4 * length; }

template <class Real>
WEFT_HD Complex<Real> fold(Real low, Real high, Complex<Real> root) {
  return Complex<Real>{low, high} * conj(root);
}

/// The low sample is the result's real part, and the high one its imaginary part.
template <class Real>
WEFT_HD Complex<Real> unfold(Complex<Real> point, Complex<Real> root) {
  return point * root;
}

}  // namespace weft::ops
