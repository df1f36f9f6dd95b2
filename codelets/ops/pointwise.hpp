// The pointwise steps, each written once for host and device.
#pragma once

#include <cmath>

#include "ops/line.hpp"
#include "ops/roots.hpp"
#include "spec/map.hpp"

namespace weft::ops {

/// One element on its way through a map. A real value has an imaginary part of 0.
template <class Real>
struct Element {
  Complex<Real> value;
  Complex<Real> held;   ///< starts as 0, and carries an operand from one step to another
  Complex<Real> other;  ///< the step's own operand: read before it, or stored after it
  Index position;       ///< along the step's axis, if it has one
};

template <class Real>
WEFT_HD Real square_root(Real value) {
  if constexpr (sizeof(Real) == 4) {
    return sqrtf(value);
  } else {
    return sqrt(value);
  }
}

/// To within two units in the last place, which a GPU does without a branch.
template <class Real>
WEFT_HD Real quotient(Real dividend, Real divisor) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) asm("div.full.f32 %0, %0, %1;" : "+f"(dividend) : "f"(divisor));
  return sizeof(Real) == 4 ? dividend : dividend / divisor;
#else
  return dividend / divisor;
#endif
}

/// Its squares neither overflow nor vanish.
template <class Real>
WEFT_HD Real magnitude(Complex<Real> value) {
  const Real real_size = std::fabs(value.re);
  const Real imaginary_size = std::fabs(value.im);
#ifdef __CUDA_ARCH__
  const Complex<double> wide = to_complex<double>(value);
  const auto result = static_cast<Real>(sizeof(Real) == 4 ? sqrt(norm(wide)) : hypot(wide.re, wide.im));
#else
  // A core's vectors are slow at doubles' roots and slower at hypot, so extreme values are scaled instead.
  constexpr auto kExtreme = static_cast<Real>(sizeof(Real) == 4 ? 0x1p40 : 0x1p400);
  constexpr auto kScale = static_cast<Real>(sizeof(Real) == 4 ? 0x1p90 : 0x1p700);
  // Not their sum: where that is not large, GCC 16.2 takes each part to be finite, though the other may be a NaN.
  const Real size = real_size > imaginary_size ? real_size : imaginary_size;
  const Real there = size > kExtreme ? 1 / kScale : size < 1 / kExtreme ? kScale : 1;
  const Real back = size > kExtreme ? kScale : size < 1 / kExtreme ? 1 / kScale : 1;
  const Real result = square_root(norm(value * there)) * back;
#endif
  // As in hypot, an infinity outweighs a NaN.
  return real_size == INFINITY ? real_size : imaginary_size == INFINITY ? imaginary_size : result;
}

/// Minus infinity becomes a NaN, so that it is still noticed.
template <class Real>
WEFT_HD Real at_least_zero(Real value) {
  return value < 0 ? value - value : value;  // NOLINT(misc-redundant-expression)
}

/// exp(-2 pi i (factor * position + shift) / modulus).
template <class Real>
WEFT_HD Complex<Real> rotation(const PointOp& op, const Roots& roots, Index position) {
  return roots.power<Real>(modulo(op.factor * position + op.shift, op.modulus));
}

/// As `with_functor`, for the kinds that are epilogues: the two halves of a Richardson-Lucy iteration.
template <class Real, class Each>
WEFT_HD void with_epilogue(const PointOp& op, Each each) {
  using At = Element<Real>&;
  if (op.kind == PointKind::correct)
    return each([](At at) { at.value = {at_least_zero(at.value.re) * at.other.re, 0}; });
  // The data over the blurred estimate. That vanishes where it is at most `real` times the held mean of the data.
  each([share = static_cast<Real>(op.real)](At at) {
    const bool counts = at.value.re > share * at.held.re && at.other.re > 0;
    at.value = {counts ? quotient(at.other.re, at.value.re) : 0, 0};
  });
}

/// Calls `each(functor)`, which applies the functor to some Elements. `roots` are those of `op.modulus`.
template <class Real, class Each>
WEFT_HD void with_functor(const PointOp& op, const Roots& roots, Each each) {
  using Point = Complex<Real>;
  using At = Element<Real>&;
  const Point number{static_cast<Real>(op.real), static_cast<Real>(op.imaginary)};
  switch (op.kind) {
    case PointKind::take: return each([](At at) { at.value = at.other; });
    case PointKind::scale:
      // An infinity stays one under a real factor.
      if (number.im == 0) return each([=](At at) { at.value = at.value * number.re; });
      return each([=](At at) { at.value = at.value * number; });
    case PointKind::multiply: return each([](At at) { at.value = at.value * at.other; });
    case PointKind::multiply_conjugate: return each([](At at) { at.value = at.value * conj(at.other); });
    case PointKind::conjugate: return each([](At at) { at.value = conj(at.value); });

    // `number` is 1 to add to what is held, and 0 to start anew.
    case PointKind::hold_sum: return each([=](At at) { at.held = number.re == 0 ? at.other : at.held + at.other; });
    case PointKind::multiply_by_held: return each([](At at) { at.value = at.value * at.held; });
    case PointKind::divide_by_held:
      return each([](At at) {
        // Scaled first, since the square of the divisor may be out of range.
        const Real size = (at.held.re < 0 ? -at.held.re : at.held.re) + (at.held.im < 0 ? -at.held.im : at.held.im);
        const Point unit = at.held * (1 / size);
        at.value = size == 0 ? Point{} : at.value * conj(unit) * (1 / (size * norm(unit)));
      });

    case PointKind::rotate: return each([&](At at) { at.value = at.value * rotation<Real>(op, roots, at.position); });
    // By (i k real)^factor, where k is the signed frequency among `shift`, and at k = -shift / 2 also by `imaginary`.
    case PointKind::differentiate:
      return each([&](At at) {
        const Real k = static_cast<Real>(2 * at.position < op.shift ? at.position : at.position - op.shift) * number.re;
        for (Index order = 0; order < op.factor; ++order) at.value = {-at.value.im * k, at.value.re * k};
        if (2 * at.position == op.shift) at.value = at.value * number.im;
      });

    case PointKind::magnitude: return each([](At at) { at.value = {magnitude(at.value), 0}; });
    case PointKind::power: return each([](At at) { at.value = {norm(at.value), 0}; });
    case PointKind::phase:
      return each([](At at) {
        at.value = {
            static_cast<Real>(sizeof(Real) == 4 ? atan2f(at.value.im, at.value.re) : atan2(at.value.im, at.value.re)),
            0};
      });
    case PointKind::real_part: return each([](At at) { at.value.im = 0; });
    case PointKind::imaginary_part: return each([](At at) { at.value = {at.value.im, 0}; });
    case PointKind::join_imaginary: return each([](At at) { at.value.im = at.other.re; });
    case PointKind::store_imaginary: return each([](At at) { at.other = {at.value.im, 0}; });
    case PointKind::at_least_zero: return each([](At at) { at.value.re = at_least_zero(at.value.re); });

    case PointKind::likelihood_ratio:
    case PointKind::correct: return with_epilogue<Real>(op, each);
    // To zero mean and unit norm, given the moments. Flat values become 0.
    case PointKind::standardize:
      return each(
          [](At at) { at.value = {at.other.im == 0 ? 0 : (at.value.re - at.other.re) / square_root(at.other.im), 0}; });
    // From the correlation with a standardized template, given the moments of the window.
    case PointKind::pearson:
      return each([](At at) {
        const Real ratio = at.other.im > 0 ? at.value.re / square_root(at.other.im) : 0;
        at.value = {ratio > 1 ? 1 : ratio < -1 ? -1 : ratio, 0};
      });
  }
}

}  // namespace weft::ops
