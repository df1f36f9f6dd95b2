#include "support/scenario.hpp"

#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

namespace weft::test {
namespace {

template <class Visit>
void with_number_type(DType type, Visit visit) {
  switch (type) {
    case DType::uint8: return visit(std::uint8_t{});
    case DType::int16: return visit(std::int16_t{});
    case DType::int32: return visit(std::int32_t{});
    case DType::float32:
    case DType::complex64: return visit(float{});
    default: return visit(double{});
  }
}

/// Calls `visit(index in the whole array, byte offset)`.
template <class Visit>
void for_each_element(const Storage& storage, const Dims& start, Visit visit) {
  for_each_index(storage.shape, [&](const Dims& local) {
    Dims index = local;
    for (int axis = 0; axis < index.size(); ++axis) index[axis] += start[axis];
    const Index element = std::inner_product(local.begin(), local.end(), storage.strides.begin(), Index{0});
    visit(index, storage.first + element * static_cast<Index>(size_of(storage.type)));
  });
}

Dims random_shape(Random& random, Index size) {
  const int rank = static_cast<int>(random.one_in(5) ? random.between(4, kMaxRank) : random.between(1, 3));
  const Dims order = random.permutation(rank);
  Dims shape = Dims::filled(rank, 1);
  for (int position = 0; position < rank; ++position) {
    const auto even_share = static_cast<Index>(std::pow(size, 1.0 / (rank - position)));
    Index extent = random.one_in(4) ? random.up_to(size) : random.between(even_share / 2 + 1, even_share);
    if (random.one_in(3)) extent = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(extent)));
    shape[order[position]] = extent;
    size /= extent;
  }
  return shape;
}

Dims random_axes(Random& random, int rank) {
  const Dims order = random.permutation(rank);
  Dims axes(order.begin(),
            order.begin() + (random.one_in(2) ? std::min(rank, 3) : random.between(1, std::min(rank, 3))));
  if (!random.one_in(3)) std::ranges::stable_sort(axes);
  return axes;
}

Precision random_precision(Random& random) { return random.one_in(2) ? Precision::float32 : Precision::float64; }

/// Usually the type that is computed in.
DType random_input_type(Random& random, DType usual) {
  constexpr std::array kOthers{DType::uint8,   DType::int16,     DType::int32,     DType::float32,
                               DType::float64, DType::complex64, DType::complex128};
  return random.one_in(4) ? kOthers.at(random.between(0, is_complex(usual) ? 6 : 4)) : usual;
}

/// The oracle takes quadratic time in a length's largest prime factor.
bool has_huge_prime_factor(Index length) {
  for (Index factor = 2; factor <= 1100; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

long double root_mean_square(const Grid& grid) {
  long double sum = 0;
  for (const Exact& value : grid.values) sum += std::norm(value);
  return std::sqrt(sum / grid.values.size());
}

}  // namespace

Index Random::up_to(Index high) {
  const Index top =
      std::min(high, Index{1} << between(0, static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(high)))));
  return between(top / 2 + 1, top);
}

Dims Random::permutation(int size) {
  Dims order;
  for (int next = 0; next < size; ++next) {
    order.push_back(next);
    std::swap(order[next], order[between(0, next)]);
  }
  return order;
}

Grid random_grid(const Dims& shape, DType type, Random& random) {
  Grid grid(shape);
  const bool floating = is_complex(type) || type == real_type(precision_of(type));
  const auto part = [&] {
    if (floating) return static_cast<long double>(random.between(-(1 << 22), 1 << 22)) / (1 << 22);
    return static_cast<long double>(random.between(type == DType::uint8 ? 0 : -100, 100));
  };
  for (Exact& value : grid.values) value = {part(), is_complex(type) ? part() : 0};
  return grid;
}

Storage Storage::packed(const Dims& shape, DType type) {
  return {type, shape, c_strides(shape), 0, shape.product() * static_cast<Index>(size_of(type))};
}

Storage Storage::random(const Dims& shape, DType type, Random& random) {
  Storage storage = packed(shape, type);
  if (random.one_in(2)) return storage;
  const auto width = static_cast<Index>(size_of(type));
  const bool permuted = random.one_in(2);
  const Dims order = random.permutation(shape.size());
  Index span = random.one_in(5) ? 2 : 1;
  storage.first = random.between(0, 1) * width;
  for (int position = shape.size() - 1; position >= 0; --position) {
    const Index axis = permuted ? order[position] : position;
    const bool backwards = random.one_in(6);
    storage.strides[axis] = backwards ? -span : span;
    if (backwards) storage.first += (shape[axis] - 1) * span * width;
    span = span * shape[axis] + (random.one_in(3) ? random.between(1, 3) : 0);
  }
  storage.bytes = (span + 1) * width;
  return storage;
}

void Storage::write(const Grid& grid, const Dims& start, std::byte* block) const {
  with_number_type(type, [&]<class Number>(Number) {
    for_each_element(*this, start, [&](const Dims& index, Index offset) {
      const std::array parts{static_cast<Number>(grid.at(index).real()), static_cast<Number>(grid.at(index).imag())};
      std::memcpy(block + offset, parts.data(), size_of(type));
    });
  });
}

void Storage::read(const std::byte* block, const Dims& start, Grid& grid) const {
  with_number_type(type, [&]<class Number>(Number) {
    for_each_element(*this, start, [&](const Dims& index, Index offset) {
      std::array<Number, 2> parts{};
      std::memcpy(parts.data(), block + offset, size_of(type));
      grid.at(index) = Exact(parts[0], parts[1]);
    });
  });
}

Scenario Scenario::transform(Kind kind, const Dims& real_shape, const Dims& axes, Precision precision) {
  Scenario job;
  job.kind = kind;
  job.axes = axes;
  job.in_shape = job.out_shape = real_shape;
  job.kernel_shape = {1};
  job.in_type = kind == Kind::rfft ? real_type(precision) : complex_type(precision);
  job.out_type = kind == Kind::irfft ? real_type(precision) : complex_type(precision);
  if (kind == Kind::rfft || kind == Kind::irfft) {
    (kind == Kind::rfft ? job.out_shape : job.in_shape)[axes.back()] = real_shape[axes.back()] / 2 + 1;
  }
  return job;
}

Scenario Scenario::random_transform(Random& random, Index size) {
  Dims shape = random_shape(random, size);
  for (Index& extent : shape) {
    while (has_huge_prime_factor(extent)) --extent;
  }
  const auto kind = static_cast<Kind>(random.between(0, 3));
  const Dims axes = random_axes(random, shape.size());
  Scenario job = transform(kind, shape, axes, random_precision(random));
  job.in_type = random_input_type(random, job.in_type);
  job.norm = static_cast<int>(random.between(0, 2));
  if (kind == Kind::irfft && random.one_in(5)) job.in_shape[axes.back()] = random.between(1, shape[axes.back()] + 1);
  return job;
}

Scenario Scenario::random_convolution(Random& random, Index size) {
  Scenario job;
  job.kind = random.one_in(3) ? Kind::correlate : Kind::convolve;
  job.in_shape = random_shape(random, size);
  job.axes = random_axes(random, job.in_shape.size());
  const Precision precision = random_precision(random);
  job.out_type = random.one_in(3) ? complex_type(precision) : real_type(precision);
  job.in_type = random_input_type(random, job.out_type);
  job.kernel_type = random_input_type(random, job.out_type);
  job.mode = static_cast<int>(random.one_in(2) ? 1 : random.between(0, 2));
  job.boundary = random.one_in(3) ? Boundary::zero : static_cast<Boundary>(random.between(0, 4));

  job.kernel_shape = job.in_shape;
  Index taps_left = std::max<Index>((1 << 21) / job.in_shape.product(), 27);
  for (int axis = 0; axis < job.in_shape.size(); ++axis) {
    if (!job.axes.contains(axis)) {
      if (!random.one_in(3)) (random.one_in(3) ? job.in_shape : job.kernel_shape)[axis] = 1;
      continue;
    }
    const Index most = job.mode != 2 && random.one_in(4) ? 3 * job.in_shape[axis] : job.in_shape[axis];
    job.kernel_shape[axis] = std::max(random.up_to(std::min(most, taps_left)), std::min(random.between(1, 4), most));
    taps_left = std::max<Index>(taps_left / job.kernel_shape[axis], 1);
  }
  if (job.mode == 2 && random.one_in(4)) std::swap(job.in_shape, job.kernel_shape);
  for (int position = 0; job.mode == 1 && position < job.axes.size(); ++position) {
    const Index reach = (job.kernel_shape[job.axes[position]] - 1) / 2;
    job.origin.push_back(random.one_in(3) ? random.between(-reach, reach) : 0);
  }
  job.derive_convolution();
  return job;
}

void Scenario::derive_convolution() {
  out_shape = in_shape;
  for (int axis = 0; axis < in_shape.size(); ++axis) out_shape[axis] = std::max(in_shape[axis], kernel_shape[axis]);
  offsets = {};
  for (int position = 0; position < axes.size(); ++position) {
    const Index inputs = in_shape[axes[position]];
    const Index taps = kernel_shape[axes[position]];
    const Index shift = origin.empty() ? 0 : kind == Kind::correlate ? -origin[position] : origin[position];
    out_shape[axes[position]] = std::array{inputs + taps - 1, inputs, std::abs(inputs - taps) + 1}.at(mode);
    offsets.push_back(std::array{Index{0}, (taps - 1) / 2 + shift, std::min(inputs, taps) - 1}.at(mode));
  }
}

long double Scenario::scale() const {
  long double points = 1;
  for (const Index axis : axes) points *= (kind == Kind::irfft ? out_shape : in_shape)[axis];
  const bool inverse = kind == Kind::ifft || kind == Kind::irfft;
  return norm == 1 ? 1 / std::sqrt(points) : inverse == (norm == 0) ? 1 / points : 1;
}

Grid Scenario::expected(const Grid& in, const Grid& kernel) const {
  if (convolves()) {
    return convolve(in, kind == Kind::correlate ? reversed_conjugate(kernel, axes) : kernel, out_shape, axes, offsets,
                    mode == 2 ? Boundary::zero : boundary);
  }
  if (kind == Kind::irfft) return scaled(inverse_real_dft(in, axes, out_shape[axes.back()]), scale());
  return scaled(kind == Kind::rfft ? real_dft(in, axes) : dft(in, axes, kind == Kind::fft ? -1 : 1), scale());
}

double Scenario::error(const Grid& actual, const Grid& in, const Grid& kernel) const {
  long double terms = 1;
  for (const Index axis : axes) terms *= convolves() ? kernel_shape[axis] : in_shape[axis];
  const long double typical =
      root_mean_square(in) * std::sqrt(terms) * (convolves() ? root_mean_square(kernel) : scale());
  // Only a small result can be far below its typical size by chance.
  return relative_error(actual, expected(in, kernel), out_shape.product() < 64 ? typical : 0);
}

std::string Scenario::text() const {
  const std::string name =
      std::array{"fft", "ifft", "rfft", "irfft", "convolve", "correlate"}.at(std::to_underlying(kind));
  const std::string arrays = name + " " + to_string(in_shape) + " " + name_of(in_type) + " to " + to_string(out_shape) +
                             " " + name_of(out_type) + ", axes " + to_string(axes, ",");
  if (!convolves()) return arrays + ", norm " + std::to_string(norm);
  return arrays + ", kernel " + to_string(kernel_shape) + " " + name_of(kernel_type) + ", mode " +
         std::to_string(mode) + ", boundary " + std::to_string(static_cast<int>(boundary)) + ", offsets " +
         to_string(offsets, ",");
}

}  // namespace weft::test
