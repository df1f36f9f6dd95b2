#include "api/derivative.hpp"

#include <cmath>
#include <numbers>

namespace weft::detail {

void append_derivative(ChainBuilder& chain, const DerivativeOptions& options, bool has_pairs) {
  constexpr int kHighestOrder = 100;
  if (options.order < 0 || options.order > kHighestOrder) {
    reject("the order of a derivative is 0 to " + std::to_string(kHighestOrder) + ", not " +
           std::to_string(options.order));
  }
  if (!std::isnormal(options.spacing)) reject("the spacing must be a finite number other than 0");
  const int axis = chain.axis(options.axis);
  const Index length = chain.shape()[axis];
  const bool real = !chain.is_complex();
  const double fundamental = 2 * std::numbers::pi / (static_cast<double>(length) * options.spacing);
  // An odd order makes the highest frequency of a real line imaginary, and a real result drops that.
  const double highest = has_pairs && options.order % 2 != 0 ? 0 : 1;
  chain.transform(axis, real ? Transform::real_forward : Transform::forward, length);
  chain.pointwise({{{PointKind::differentiate, fundamental, highest, 0, options.order, length}, -1, axis}}, true);
  chain.transform(axis, real ? Transform::real_inverse : Transform::inverse, length, 1 / static_cast<double>(length));
}

}  // namespace weft::detail
