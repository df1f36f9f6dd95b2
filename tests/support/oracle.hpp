// Direct sums in long double, against which results are checked.
#pragma once

#include <complex>
#include <functional>
#include <vector>

#include "weft/dims.hpp"
#include "weft/types.hpp"

namespace weft::test {

using Exact = std::complex<long double>;

/// An array in C order.
struct Grid {
  Dims shape;
  std::vector<Exact> values;

  explicit Grid(const Dims& extents, std::vector<Exact> elements = {}) : shape(extents), values(std::move(elements)) {
    values.resize(shape.product());
  }
  Exact& at(const Dims& index);
  [[nodiscard]] Exact at(const Dims& index) const;
};

void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit);

/// Unscaled. `sign` is that of the exponent.
Grid dft(Grid grid, const Dims& axes, int sign);
Grid real_dft(const Grid& grid, const Dims& axes);

/// NumPy's irfftn, unscaled: it pads or crops the last axis, and ignores what cannot come from real data.
Grid inverse_real_dft(const Grid& half, const Dims& axes, Index length);

/// out[o] = sum of kernel[k] * in[o + offset - k] along `axes`; the other axes broadcast.
Grid convolve(const Grid& in, const Grid& kernel, const Dims& out_shape, const Dims& axes, const Dims& offsets,
              Boundary rule);

Grid reversed_conjugate(const Grid& grid, const Dims& axes);
Grid scaled(Grid grid, long double factor);

/// Relative to the larger of the expected norm and `typical` for each element, so that a result of a few elements that
/// happen to be small is not held to more than rounding allows. NaN if any element is.
double relative_error(const Grid& actual, const Grid& expected, long double typical = 0);

/// The accuracy that Weft states.
inline double tolerance(Precision precision) { return precision == Precision::float32 ? 2e-6 : 5e-15; }

}  // namespace weft::test
