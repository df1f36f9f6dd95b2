// What each step of a pipeline means.
#include "weft/pipeline.hpp"

#include <cmath>
#include <numbers>

#include "api/arguments.hpp"
#include "api/derivative.hpp"
#include "api/meanings.hpp"
#include "api/trigonometric.hpp"

namespace weft {
namespace {

using detail::ChainBuilder;
using detail::reject;
using Side = ChainBuilder::Side;

/// A forward transform ends on the slowest axis and an inverse one starts there, so that the two can meet in one sweep.
void append_fft(ChainBuilder& chain, FftKind kind, const FftOptions& options, Index real_length) {
  const bool inverse = kind == FftKind::ifft || kind == FftKind::irfft;
  const bool real = kind == FftKind::rfft || kind == FftKind::irfft;
  if (kind == FftKind::rfft) chain.require_real("rfft");
  const Dims named = chain.axes(options.axes);
  const Dims lengths = inverse ? fft_shape(kind, chain.shape(), named, real_length) : chain.shape();
  Dims axes = chain.in_memory_order(Dims(named.begin(), named.end() - (real ? 1 : 0)));
  if (real) axes = inserted(axes, 0, named.back());
  if (inverse) std::ranges::reverse(axes);
  double points = 1;
  for (const Index axis : axes) points *= static_cast<double>(lengths[axis]);
  for (const Index axis : axes) {
    const bool halves = real && axis == named.back();
    const Transform transform = inverse ? (halves ? Transform::real_inverse : Transform::inverse)
                                        : (halves ? Transform::real_forward : Transform::forward);
    chain.transform(static_cast<int>(axis), transform, lengths[axis],
                    axis == axes.back() ? detail::scale_of(options.norm, inverse, points) : 1);
  }
}

void append_resampling(ChainBuilder& chain, int axis, Index length) {
  if (length < 1) reject("resampling cannot give " + std::to_string(length) + " samples");
  const Index before = chain.shape()[axis];
  const bool real = !chain.is_complex();
  const Index kept = std::min(before, length);
  const Index pairs = (kept - 1) / 2;
  std::vector<Term> terms{{0, pairs + 1}};
  if (!real) terms.push_back({length - pairs, pairs, before - pairs});
  // The highest frequency of an even length stands for both its signs.
  if (const Index edge = kept / 2; kept % 2 == 0) {
    const double weight = length > before ? 0.5 : real && length < before ? 2 : 1;
    terms.push_back({edge, 1, edge, 1, 1, weight});
    if (!real && length != before) terms.push_back({length - edge, 1, before - edge, 1, 1, weight});
  }
  chain.transform(axis, real ? Transform::real_forward : Transform::forward, before);
  chain.gather(axis, real ? length / 2 + 1 : length, terms, true);
  chain.transform(axis, real ? Transform::real_inverse : Transform::inverse, length, 1 / static_cast<double>(before));
}

void append_vectors(ChainBuilder& chain, const std::vector<AxisVector>& vectors, Combine combine) {
  Dims named;
  for (const AxisVector& vector : vectors) named.push_back(vector.axis);
  if (named.empty()) reject("a multiplication needs at least one vector");
  const Dims axes = chain.axes(named);
  std::vector<plan::MapOp> ops;
  std::vector<Side> sides;
  bool complex = chain.is_complex();
  for (int index = 0; index < axes.size(); ++index) {
    const std::vector<std::complex<double>>& values = vectors[index].values;
    const Index extent = chain.shape()[axes[index]];
    if (std::ssize(values) != extent) {
      reject("the vector along axis " + std::to_string(axes[index]) + " has " + std::to_string(values.size()) +
             " values, but the axis has " + std::to_string(extent));
    }
    const Array copy(with_extent(Dims::filled(chain.shape().size(), 1), static_cast<int>(axes[index]), extent),
                     DType::complex128);
    std::ranges::copy(values, copy.data<std::complex<double>>());
    complex = complex || std::ranges::any_of(values, [](std::complex<double> value) { return value.imag() != 0; });
    sides.push_back({Side::Kind::constant, chain.own(copy)});
    ops.push_back(
        {{combine == Combine::product ? PointKind::multiply : PointKind::hold_sum, index == 0 ? 0.0 : 1.0}, index});
  }
  if (combine != Combine::product)
    ops.push_back({{combine == Combine::sum ? PointKind::multiply_by_held : PointKind::divide_by_held}});
  chain.pointwise(ops, complex, sides);
}

/// Checks that a box of `inner` from `start` lies in `outer`, and returns the start.
Dims placed_within(const Dims& inner, const Dims& outer, const Dims& start, const std::string& step) {
  const Dims first = start.empty() ? Dims::filled(inner.size(), 0) : start;
  if (inner.size() != outer.size() || first.size() != outer.size())
    reject(step + " needs one extent, and one start or none, for each axis");
  for (int axis = 0; axis < outer.size(); ++axis) {
    if (inner[axis] < 1 || first[axis] < 0 || inner[axis] > outer[axis] || first[axis] > outer[axis] - inner[axis]) {
      reject(step + " cannot place " + to_string(inner) + " at " + to_string(first, ",") + " within " +
             to_string(outer));
    }
  }
  return first;
}

auto to_real(PointKind kind) {
  return [kind](ChainBuilder& chain) { chain.pointwise({{{kind}}}, false); };
}

double count_along(const ChainBuilder& chain, const Dims& axes) {
  double count = 1;
  for (const Index axis : axes) count *= static_cast<double>(chain.shape()[axis]);
  return count;
}

auto extremum(Statistic statistic, const Dims& axes, bool index) {
  return [=](ChainBuilder& chain) {
    chain.require_real(statistic == Statistic::minimum ? "a minimum" : "a maximum");
    chain.reduce(statistic, chain.axes(axes), {{{index ? PointKind::imaginary_part : PointKind::real_part}}}, false,
                 index);
  };
}

}  // namespace

Pipeline& Pipeline::add(Step step) {
  steps_.push_back(std::move(step));
  return *this;
}

Pipeline& Pipeline::fft(const FftOptions& options) {
  return add([=](ChainBuilder& chain) { append_fft(chain, FftKind::fft, options, 0); });
}
Pipeline& Pipeline::ifft(const FftOptions& options) {
  return add([=](ChainBuilder& chain) { append_fft(chain, FftKind::ifft, options, 0); });
}
Pipeline& Pipeline::rfft(const FftOptions& options) {
  return add([=](ChainBuilder& chain) { append_fft(chain, FftKind::rfft, options, 0); });
}
Pipeline& Pipeline::irfft(const FftOptions& options, Index real_length) {
  return add([=](ChainBuilder& chain) { append_fft(chain, FftKind::irfft, options, real_length); });
}

Pipeline& Pipeline::add_trigonometric(bool sine, bool inverse, const DctOptions& options) {
  needs_spare_axis_ = true;
  return add([=](ChainBuilder& chain) { detail::append_trigonometric(chain, sine, inverse, options); });
}

Pipeline& Pipeline::dct(const DctOptions& options) { return add_trigonometric(false, false, options); }
Pipeline& Pipeline::idct(const DctOptions& options) { return add_trigonometric(false, true, options); }
Pipeline& Pipeline::dst(const DctOptions& options) { return add_trigonometric(true, false, options); }
Pipeline& Pipeline::idst(const DctOptions& options) { return add_trigonometric(true, true, options); }

Pipeline& Pipeline::convolve(const Input& kernel, const ConvolutionOptions& options) {
  return add([=](ChainBuilder& chain) { chain.convolve(kernel, options, false); });
}

Pipeline& Pipeline::correlate(const Input& kernel, const ConvolutionOptions& options) {
  return add([=](ChainBuilder& chain) { chain.convolve(kernel, options, true); });
}

Pipeline& Pipeline::derive(const DerivativeOptions& options) {
  return add([=](ChainBuilder& chain) { detail::append_derivative(chain, options, false); });
}

Pipeline& Pipeline::resample(Index axis, Index length) {
  return add([=](ChainBuilder& chain) { append_resampling(chain, chain.axis(axis), length); });
}

Pipeline& Pipeline::multiply(const Input& array) {
  return add([=](ChainBuilder& chain) {
    chain.pointwise({{{PointKind::multiply}, 0}}, chain.is_complex() || is_complex(array.type()),
                    {{Side::Kind::input, array}});
  });
}

Pipeline& Pipeline::multiply_by_conjugate(const Input& array) {
  return add([=](ChainBuilder& chain) {
    chain.pointwise({{{PointKind::multiply_conjugate}, 0}}, chain.is_complex() || is_complex(array.type()),
                    {{Side::Kind::input, array}});
  });
}

Pipeline& Pipeline::multiply(std::vector<AxisVector> vectors, Combine combine) {
  return add([vectors = std::move(vectors), combine](ChainBuilder& chain) { append_vectors(chain, vectors, combine); });
}

Pipeline& Pipeline::scale(std::complex<double> factor) {
  return add([=](ChainBuilder& chain) {
    chain.pointwise({{{PointKind::scale, factor.real(), factor.imag()}}}, chain.is_complex() || factor.imag() != 0);
  });
}

Pipeline& Pipeline::pad(const Dims& shape, const Dims& start) {
  return add([=](ChainBuilder& chain) {
    const Dims before = chain.shape();
    const Dims first = placed_within(before, shape, start, "pad");
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (first[axis] > 0) chain.gather(axis, shape[axis], {{first[axis], before[axis]}}, chain.is_complex());
    }
    for (int axis = 0; axis < shape.size(); ++axis) chain.pad_at_end(axis, shape[axis]);
  });
}

Pipeline& Pipeline::crop(const Dims& shape, const Dims& start) {
  return add([=](ChainBuilder& chain) {
    const Dims first = placed_within(shape, chain.shape(), start, "crop");
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != chain.shape()[axis])
        chain.gather(axis, shape[axis], {{0, shape[axis], first[axis]}}, chain.is_complex());
    }
  });
}

Pipeline& Pipeline::shift(const Dims& amounts) {
  return add([=](ChainBuilder& chain) {
    if (amounts.size() != chain.shape().size()) reject("a shift needs one amount for each axis");
    for (int axis = 0; axis < amounts.size(); ++axis) {
      const Index extent = chain.shape()[axis];
      const Index amount = (amounts[axis] % extent + extent) % extent;
      if (amount != 0)
        chain.gather(axis, extent, {{0, amount, extent - amount}, {amount, extent - amount}}, chain.is_complex());
    }
  });
}

Pipeline& Pipeline::interbin(Index axis) {
  return add([=](ChainBuilder& chain) {
    constexpr double kWeight = std::numbers::pi / 4;
    const Index bins = chain.shape()[chain.axis(axis)];
    chain.gather(chain.axis(axis), 2 * bins - 1,
                 {{0, bins, 0, 1, 2}, {1, bins - 1, 0, 1, 2, kWeight}, {1, bins - 1, 1, 1, 2, -kWeight}},
                 chain.is_complex());
  });
}

Pipeline& Pipeline::conjugate() {
  return add([](ChainBuilder& chain) { chain.pointwise({{{PointKind::conjugate}}}, chain.is_complex()); });
}

Pipeline& Pipeline::magnitude() { return add(to_real(PointKind::magnitude)); }
Pipeline& Pipeline::power() { return add(to_real(PointKind::power)); }
Pipeline& Pipeline::phase() { return add(to_real(PointKind::phase)); }
Pipeline& Pipeline::real() { return add(to_real(PointKind::real_part)); }
Pipeline& Pipeline::imaginary() { return add(to_real(PointKind::imaginary_part)); }

Pipeline& Pipeline::with_imaginary(const Input& parts) {
  return add([=](ChainBuilder& chain) {
    chain.require_real("with_imaginary");
    if (is_complex(parts.type())) reject(std::string("the imaginary parts must be real, not ") + name_of(parts.type()));
    chain.pointwise({{{PointKind::join_imaginary}, 0}}, true, {{Side::Kind::input, parts}});
  });
}

Pipeline& Pipeline::imaginary_to(const Output& parts) {
  return add([=](ChainBuilder& chain) { chain.store_imaginary(parts); });
}

Pipeline& Pipeline::sum(const Dims& axes) {
  return add([=](ChainBuilder& chain) { chain.reduce(Statistic::sum, chain.axes(axes), {}, chain.is_complex()); });
}

Pipeline& Pipeline::mean(const Dims& axes) {
  return add([=](ChainBuilder& chain) {
    chain.reduce(Statistic::sum, chain.axes(axes), {{{PointKind::scale, 1 / count_along(chain, chain.axes(axes))}}},
                 chain.is_complex());
  });
}

Pipeline& Pipeline::variance(const Dims& axes) {
  return add([=](ChainBuilder& chain) {
    chain.require_real("a variance");
    chain.reduce(Statistic::moments, chain.axes(axes),
                 {{{PointKind::imaginary_part}}, {{PointKind::scale, 1 / count_along(chain, chain.axes(axes))}}},
                 false);
  });
}

Pipeline& Pipeline::minimum(const Dims& axes) { return add(extremum(Statistic::minimum, axes, false)); }
Pipeline& Pipeline::maximum(const Dims& axes) { return add(extremum(Statistic::maximum, axes, false)); }
Pipeline& Pipeline::index_of_maximum(const Dims& axes) { return add(extremum(Statistic::maximum, axes, true)); }

Pipeline& Pipeline::apply(const Codelet& codelet) {
  return add([=](ChainBuilder& chain) { chain.call(codelet); });
}

ConstView Pipeline::result_of(const Dims& shape, DType type) const {
  const ChainBuilder chain(*this, shape, type, all_axes(shape.size()), precision_of(type));
  return {nullptr,
          chain.is_index()     ? DType::int64
          : chain.is_complex() ? complex_type(chain.precision())
                               : real_type(chain.precision()),
          chain.shape()};
}

}  // namespace weft
