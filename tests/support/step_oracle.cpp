#include "support/step_oracle.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "spec/box.hpp"

namespace weft::test {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;
constexpr long double kRoot2 = std::numbers::sqrt2_v<long double>;

/// The factor of sample j in result k.
long double trigonometric_weight(Index j, Index k, Index n, bool sine, int type, bool orthogonalize) {
  const auto wave = [&](Index numerator, Index denominator) {
    const long double angle =
        kPi * static_cast<long double>(numerator % (2 * denominator)) / static_cast<long double>(denominator);
    return 2 * (sine ? std::sin(angle) : std::cos(angle));
  };
  const long double edge = orthogonalize ? kRoot2 : 1;
  const Index lone = sine ? n - 1 : 0;
  const Index lift = sine ? 1 : 0;
  if (type == 1 && sine) return wave((j + 1) * (k + 1), n + 1);
  if (type == 1) return wave(j * k, n - 1) * (j % (n - 1) == 0 ? edge / 2 : 1) / (k % (n - 1) == 0 ? edge : 1);
  if (type == 2) return wave((2 * j + 1) * (k + lift), 2 * n) / (k == lone ? edge : 1);
  if (type == 3) return wave((j + lift) * (2 * k + 1), 2 * n) * (j == lone ? edge / 2 : 1);
  return wave((2 * j + 1) * (2 * k + 1), 4 * n);
}

Dims centres(Dims taps, Index bias) {
  for (Index& extent : taps) extent = (extent - 1 + bias) / 2;
  return taps;
}

}  // namespace

Grid map_lines(const Grid& grid, Index axis, Index extent, const std::function<Exact(const Line&, Index)>& element) {
  Grid result(with_extent(grid.shape, static_cast<int>(axis), extent));
  Line line(grid.shape[axis]);
  for_each_index(with_extent(grid.shape, static_cast<int>(axis), 1), [&](Dims index) {
    for (index[axis] = 0; index[axis] < grid.shape[axis]; ++index[axis]) line[index[axis]] = grid.at(index);
    for (index[axis] = 0; index[axis] < extent; ++index[axis]) result.at(index) = element(line, index[axis]);
  });
  return result;
}

Grid map_values(Grid grid, const std::function<Exact(Exact, const Dims&)>& function) {
  for_each_index(grid.shape, [&](const Dims& index) { grid.at(index) = function(grid.at(index), index); });
  return grid;
}

Exact broadcast_at(const Grid& other, Dims index) {
  for (int axis = 0; axis < index.size(); ++axis) index[axis] %= other.shape[axis];
  return other.at(index);
}

Grid reduce(const Grid& grid, const Dims& axes, const std::function<Exact(const Line&)>& summary) {
  Dims kept = grid.shape;
  Dims reduced = Dims::filled(kept.size(), 1);
  for (const Index axis : axes) std::swap(kept[axis], reduced[axis]);
  return map_values(Grid(kept), [&](Exact, const Dims& outer) {
    Line line;
    for_each_index(reduced, [&](Dims index) {
      for (int axis = 0; axis < index.size(); ++axis) index[axis] += outer[axis];
      line.push_back(grid.at(index));
    });
    return summary(line);
  });
}

Exact mean_of(const Line& line) {
  return std::accumulate(line.begin(), line.end(), Exact()) / static_cast<long double>(line.size());
}

Exact variance_of(const Line& line) {
  Line squares = line;
  std::ranges::transform(line, squares.begin(),
                         [mean = mean_of(line)](Exact value) { return Exact(std::norm(value - mean)); });
  return mean_of(squares);
}

Exact index_of_maximum(const Line& line) {
  return static_cast<long double>(std::ranges::max_element(line, {}, [](Exact value) { return value.real(); }) -
                                  line.begin());
}

Grid trigonometric(const Grid& grid, Index axis, bool sine, int type, bool orthogonalize) {
  const Index n = grid.shape[axis];
  return map_lines(grid, axis, n, [&](const Line& line, Index k) {
    Exact sum;
    for (Index j = 0; j < n; ++j) sum += line[j] * trigonometric_weight(j, k, n, sine, type, orthogonalize);
    return sum;
  });
}

Grid derivative(const Grid& grid, Index axis, long double spacing, int order, bool real) {
  const Index n = grid.shape[axis];
  const Grid spectrum = map_values(dft(grid, {axis}, -1), [&](Exact value, const Dims& index) {
    const Index k = 2 * index[axis] < n ? index[axis] : index[axis] - n;
    for (int done = 0; done < order; ++done)
      value *= Exact(0, 2 * kPi * static_cast<long double>(k) / (static_cast<long double>(n) * spacing));
    return value / static_cast<long double>(n);
  });
  return map_values(dft(spectrum, {axis}, 1), [&](Exact value, const Dims&) { return real ? value.real() : value; });
}

Grid resampled(const Grid& grid, Index axis, Index length) {
  const Index n = grid.shape[axis];
  const Index highest = std::min(n, length) / 2;
  const Grid spectrum = map_lines(dft(grid, {axis}, -1), axis, length, [&](const Line& line, Index bin) {
    Exact sum;
    for (const Index k : {bin, bin - length}) {
      if (std::abs(k) <= highest) sum += line[(k + n) % n] / (2 * std::abs(k) == n ? 2.0L : 1.0L);
    }
    return sum / static_cast<long double>(n);
  });
  return dft(spectrum, {axis}, 1);
}

Grid richardson_lucy(const Grid& data, const Grid& psf, int iterations, Boundary rule) {
  const Dims axes = all_axes(data.shape.size());
  const Grid taps = scaled(psf, 1 / (mean_of(psf.values).real() * static_cast<long double>(psf.values.size())));
  Grid estimate(data.shape, Line(data.values.size(), mean_of(data.values)));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Grid ratio = map_values(convolve(estimate, taps, data.shape, axes, centres(psf.shape, 0), rule),
                                  [&](Exact blurred, const Dims& index) {
                                    return blurred.real() == 0 ? 0 : data.at(index).real() / blurred.real();
                                  });
    estimate =
        map_values(convolve(ratio, reversed_conjugate(taps, axes), data.shape, axes, centres(psf.shape, 1), rule),
                   [&](Exact correction, const Dims& index) { return correction * estimate.at(index); });
  }
  return estimate;
}

Grid match_maps(const Grid& image, const Grid& templates, bool normalize) {
  const Dims taps(templates.shape.begin() + 1, templates.shape.end());
  const Dims centre = centres(taps, 1);
  Grid maps(inserted(image.shape, 0, templates.shape[0]));
  for_each_index(image.shape, [&](const Dims& point) {
    Line window;
    for_each_index(taps, [&](Dims index) {
      for (int axis = 0; axis < index.size(); ++axis) index[axis] += point[axis] - centre[axis];
      window.push_back(contains(whole(image.shape), {index, Dims::filled(index.size(), 1)}) ? image.at(index) : 0);
    });
    const auto count = static_cast<long double>(window.size());
    const long double level = normalize ? mean_of(window).real() : 0;
    for (Index member = 0; member < templates.shape[0]; ++member) {
      const Line pattern(&templates.values[member * window.size()],
                         &templates.values[member * window.size()] + window.size());
      long double sum = 0;
      for (std::size_t tap = 0; tap < window.size(); ++tap) sum += (window[tap].real() - level) * pattern[tap].real();
      const long double spread =
          normalize ? count * std::sqrt(variance_of(window).real() * variance_of(pattern).real()) : 1;
      maps.at(inserted(point, 0, member)) = spread == 0 ? 0 : sum / spread;
    }
  });
  return maps;
}

}  // namespace weft::test
