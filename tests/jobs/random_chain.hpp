#pragma once

#include <numbers>

#include "jobs/rig.hpp"
#include "spec/box.hpp"
#include "support/step_oracle.hpp"

namespace weft::test {

inline Dims random_shape(Random& random, Index size) {
  Dims shape;
  for (Index left = random.between(1, 4); left > 0; --left) {
    shape.push_back(random.up_to(std::min<Index>(left == 1 ? size : std::max<Index>(size / 4, 1), 200)));
    size = std::max<Index>(size / shape.back(), 1);
  }
  return shape;
}

/// A pipeline that grows by random steps, beside what they should give.
class RandomChain {
 public:
  RandomChain(Random& random, const Grid& in, DType type)
      : grid(in), complex(is_complex(type)), random_(random), precision_(precision_of(type)) {}

  static constexpr int kKinds = 15;

  void add(Index kind) {
    axis_ = random_.between(0, grid.shape.size() - 1);
    n_ = grid.shape[axis_];
    text += " " + std::to_string(kind) + "@" + std::to_string(axis_);
    constexpr std::array<void (RandomChain::*)(), kKinds> kSteps{
        &RandomChain::transform, &RandomChain::real_transform, &RandomChain::cosine,   &RandomChain::derive,
        &RandomChain::resample,  &RandomChain::multiply,       &RandomChain::vectors,  &RandomChain::pad,
        &RandomChain::crop,      &RandomChain::shift,          &RandomChain::interbin, &RandomChain::to_real,
        &RandomChain::summarise, &RandomChain::filter,         &RandomChain::conjugate};
    (this->*kSteps.at(kind))();
    for (const Exact& value : grid.values) largest = std::max(largest, std::abs(value));
  }

  Pipeline pipeline;
  Grid grid;
  bool complex;
  std::string text;
  long double largest = 0;  ///< of the values on the way

 private:
  Dims some_axes() {
    const Dims order = random_.permutation(grid.shape.size());
    return {order.begin(), order.begin() + random_.between(1, order.size())};
  }

  [[nodiscard]] long double root_of(const Dims& axes) const {
    long double points = 1;
    for (const Index axis : axes) points *= static_cast<long double>(grid.shape[axis]);
    return std::sqrt(points);
  }

  void along(const Dims& axes, bool inverse) {
    inverse ? pipeline.ifft({axes, Norm::ortho}) : pipeline.fft({axes, Norm::ortho});
    grid = scaled(dft(grid, axes, inverse ? 1 : -1), 1 / root_of(axes));
    complex = true;
  }

  void transform() { along(some_axes(), random_.one_in(2)); }

  void real_transform() {
    const Dims axes = some_axes();
    if (complex) {
      const Index length = random_.between(1, 2 * grid.shape[axes.back()] + 1);
      pipeline.irfft({axes, Norm::ortho}, length);
      grid = inverse_real_dft(grid, axes, length);
      grid = scaled(grid, 1 / root_of(axes));
    } else {
      pipeline.rfft({axes, Norm::ortho});
      grid = scaled(real_dft(grid, axes), 1 / root_of(axes));
    }
    complex = !complex;
  }

  void cosine() {
    const bool sine = random_.one_in(2);
    const bool inverse = random_.one_in(2);
    const DctOptions options{static_cast<int>(random_.between(n_ == 1 && !sine ? 2 : 1, 4)),
                             {axis_},
                             static_cast<Norm>(random_.between(0, 2))};
    sine ? (inverse ? pipeline.idst(options) : pipeline.dst(options))
         : (inverse ? pipeline.idct(options) : pipeline.dct(options));
    const int type = inverse && options.type / 2 == 1 ? 5 - options.type : options.type;
    const auto period = static_cast<long double>(2 * (type > 1 ? n_ : sine ? n_ + 1 : n_ - 1));
    const long double scale = options.norm == Norm::ortho                   ? 1 / std::sqrt(period)
                              : inverse == (options.norm == Norm::backward) ? 1 / period
                                                                            : 1;
    grid = scaled(trigonometric(grid, axis_, sine, type, options.norm == Norm::ortho), scale);
  }

  void derive() {
    const int order = static_cast<int>(random_.between(0, 3));
    pipeline.derive({axis_, 2.5, order});
    grid = derivative(grid, axis_, 2.5, order, !complex);
  }

  void resample() {
    const Index length = random_.between(1, 2 * n_);
    pipeline.resample(axis_, length);
    grid = resampled(grid, axis_, length);
  }

  const Placed& array(const Grid& values, DType type) {
    arrays_.push_back(std::make_unique<Placed>(Placed::random(values.shape, type, random_)));
    arrays_.back()->write(values);
    return *arrays_.back();
  }

  void multiply() {
    Dims shape = grid.shape;
    for (Index& extent : shape) extent = random_.one_in(3) ? 1 : extent;
    const DType type = std::array{complex_type(precision_), complex_type(precision_), DType::float32, DType::int16}.at(
        random_.between(0, 3));
    const Grid factor = random_grid(shape, type, random_);
    const bool conjugates = random_.one_in(3);
    conjugates ? pipeline.multiply_by_conjugate(array(factor, type).array)
               : pipeline.multiply(array(factor, type).array);
    grid = map_values(grid, [&](Exact value, const Dims& index) {
      return value * (conjugates ? conj(broadcast_at(factor, index)) : broadcast_at(factor, index));
    });
    complex = complex || is_complex(type);
  }

  void vectors() {
    const auto combine = static_cast<Combine>(random_.between(0, 2));
    const double imaginary = random_.one_in(2) ? 0.5 : 0;
    std::vector<AxisVector> parts;
    for (const Index axis : some_axes()) {
      parts.push_back({axis});
      for (Index i = 0; i < grid.shape[axis]; ++i) parts.back().values.emplace_back(random_.between(0, 3), imaginary);
    }
    pipeline.multiply(parts, combine).scale(-0.5);
    grid = map_values(grid, [&](Exact value, const Dims& index) {
      Exact factor = combine == Combine::product ? 1 : 0;
      for (const auto& [axis, values] : parts)
        factor =
            combine == Combine::product ? factor * Exact(values[index[axis]]) : factor + Exact(values[index[axis]]);
      return -0.5L * (combine != Combine::inverse_sum ? value * factor : factor == Exact() ? 0 : value / factor);
    });
    complex = complex || imaginary != 0;
  }

  void pad() {
    const Index length = random_.between(n_, 2 * n_);
    const Index start = random_.one_in(2) ? 0 : random_.between(0, length - n_);
    pipeline.pad(with_extent(grid.shape, static_cast<int>(axis_), length),
                 with_extent(Dims::filled(grid.shape.size(), 0), static_cast<int>(axis_), start));
    grid = map_lines(grid, axis_, length,
                     [&](const Line& line, Index i) { return i < start || i >= start + n_ ? 0 : line[i - start]; });
  }

  void crop() {
    const Index length = random_.between(1, n_);
    const Index start = random_.between(0, n_ - length);
    pipeline.crop(with_extent(grid.shape, static_cast<int>(axis_), length),
                  with_extent(Dims::filled(grid.shape.size(), 0), static_cast<int>(axis_), start));
    grid = map_lines(grid, axis_, length, [&](const Line& line, Index i) { return line[i + start]; });
  }

  void shift() {
    const Index amount = random_.between(-2 * n_, 2 * n_);
    pipeline.shift(with_extent(Dims::filled(grid.shape.size(), 0), static_cast<int>(axis_), amount));
    grid = map_lines(grid, axis_, n_, [&](const Line& line, Index i) { return line[(i - amount + 2 * n_) % n_]; });
  }

  void interbin() {
    pipeline.interbin(axis_);
    grid = map_lines(grid, axis_, 2 * n_ - 1, [](const Line& line, Index i) {
      return i % 2 == 0 ? line[i / 2] : std::numbers::pi_v<long double> / 4 * (line[i / 2] - line[i / 2 + 1]);
    });
  }

  void conjugate() {
    pipeline.conjugate();
    grid = map_values(grid, [](Exact value, const Dims&) { return conj(value); });
  }

  void to_real() {
    const Index kind = random_.between(0, complex ? 3 : 2);
    (pipeline.*std::array{&Pipeline::magnitude, &Pipeline::power, &Pipeline::real, &Pipeline::imaginary}.at(kind))();
    grid = map_values(grid, [&](Exact value, const Dims&) {
      return std::array{std::abs(value), std::norm(value), value.real(), value.imag()}.at(kind);
    });
    complex = false;
  }

  void summarise() {
    const Dims axes = some_axes();
    const Index kind = random_.between(0, complex ? 1 : 4);
    (pipeline.*
     std::array{&Pipeline::sum, &Pipeline::mean, &Pipeline::variance, &Pipeline::maximum, &Pipeline::minimum}.at(kind))(
        axes);
    grid = reduce(grid, axes, [&](const Line& line) {
      const auto [least, greatest] = std::ranges::minmax(line, {}, [](Exact value) { return value.real(); });
      return std::array{mean_of(line) * static_cast<long double>(line.size()), mean_of(line), variance_of(line),
                        greatest, least}
          .at(kind);
    });
  }

  /// By a convolution, or between two transforms.
  void filter() {
    if (random_.one_in(2)) {
      const Dims axes = some_axes();
      along(axes, false);
      random_.one_in(2) ? multiply() : vectors();
      return along(axes, true);
    }
    const Grid kernel =
        random_grid(with_extent(Dims::filled(grid.shape.size(), 1), static_cast<int>(axis_), random_.up_to(9)),
                    DType::float32, random_);
    const auto rule = static_cast<Boundary>(random_.between(0, 4));
    pipeline.convolve(array(kernel, DType::float32).array, {Mode::same, rule, {axis_}});
    grid = convolve(grid, kernel, grid.shape, {axis_}, {(kernel.shape[axis_] - 1) / 2}, rule);
  }

  Random& random_;
  Precision precision_;
  Index axis_ = 0;
  Index n_ = 0;
  std::vector<std::unique_ptr<Placed>> arrays_;
};

}  // namespace weft::test
