// Differentiates a Gaussian along each axis of a complex double array, and compares with the formula.
#include <weft/weft.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;

bool differentiate() {
  const weft::Dims shape{64, 128, 512};
  const weft::Dims strides = weft::c_strides(shape);
  // Each axis spans [-6, 6), at whose ends the Gaussian is below the rounding.
  const auto spacing = [&](int axis) { return 12.0 / static_cast<double>(shape[axis]); };
  const auto coordinate = [&](Index element, int axis) {
    return static_cast<double>(element / strides[axis] % shape[axis]) * spacing(axis) - 6;
  };

  std::vector<std::complex<double>> field(shape.product());
  std::vector<std::complex<double>> slope(field.size());
  for (Index i = 0; i < std::ssize(field); ++i) {
    const double radius = std::hypot(coordinate(i, 0), coordinate(i, 1), coordinate(i, 2));
    field[i] = std::polar(std::exp(-radius * radius), 0.7);
  }

  const weft::Runtime runtime;
  bool right = true;
  for (int axis = 0; axis < 3; ++axis) {
    runtime
        .plan_derivative(weft::ConstView(field.data(), shape), weft::View(slope.data(), shape), {axis, spacing(axis)})
        .run();
    Deviation deviation;
    for (Index i = 0; i < std::ssize(field); ++i) deviation.add(slope[i], -2 * coordinate(i, axis) * field[i]);
    right &= check("error along axis " + std::to_string(axis), deviation.value(), 1e-12);
  }
  return right;
}

}  // namespace

int main() { return status_of(differentiate); }
