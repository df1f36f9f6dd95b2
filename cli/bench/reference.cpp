#include "bench/reference.hpp"

#include <cmath>
#include <mutex>
#include <numbers>
#include <numeric>
#include <random>

#include "bench/expert.hpp"
#include "bench/parallel.hpp"

namespace weft::cli::bench {
namespace {

using Exact = std::complex<long double>;

/// Sums run in blocks along the last axis, each with a phase of its own.
constexpr Index kBlock = 1024;

std::complex<float> element(Noise stream, Index index, bool complex) {
  std::uint64_t bits =
      (2 * static_cast<std::uint64_t>(index) + static_cast<std::uint64_t>(stream) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 31U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 29U) * 0x94d049bb133111ebU;
  const auto part = [](std::uint64_t word) {
    return static_cast<float>(static_cast<int>(word & 0xffffffU)) * 0x1p-24F - 0.5F;
  };
  return {part(bits >> 40U), complex ? part(bits >> 16U) : 0};
}

Dims index_at(Index position, const Dims& shape) {
  Dims index = shape;
  for (int axis = shape.size() - 1; axis >= 0; position /= shape[axis--]) index[axis] = position % shape[axis];
  return index;
}

Index dot(const Dims& a, const Dims& b) { return std::inner_product(a.begin(), a.end(), b.begin(), Index{0}); }

/// Writes elements [first, first + count) of a piece.
template <class Real>
void generate(const Piece& piece, const Dims& whole_shape, Noise stream, Index first, Index count, void* to) {
  const bool complex = is_complex(piece.view.type);
  const Dims strides = c_strides(whole_shape);
  const Index width = piece.view.shape.back();
  in_parallel(count, 1 << 16, [&](Index begin, Index end) {
    Real* next = static_cast<Real*>(to) + begin * (complex ? 2 : 1);
    while (begin < end) {
      const Index start = dot(index_at(first + begin, piece.view.shape), strides) + dot(piece.start, strides);
      const Index run = std::min(end - begin, width - (first + begin) % width);
      for (Index index = start; index < start + run; ++index) {
        const std::complex<float> value = element(stream, index, complex);
        *next++ = value.real();
        if (complex) *next++ = value.imag();
      }
      begin += run;
    }
  });
}

struct Sum {
  Exact value;
  long double power = 0;
};

/// Adds `block(first, count)` over the blocks of an array of `shape`.
template <class Block>
Sum sum_blocks(const Dims& shape, Block block) {
  Dims blocks = shape;
  const int last = shape.size() - 1;
  blocks[last] = (shape[last] + kBlock - 1) / kBlock;
  Sum total;
  std::mutex mutex;
  in_parallel(blocks.product(), 256, [&](Index begin, Index end) {
    Sum part;
    for (; begin < end; ++begin) {
      Dims first = index_at(begin, blocks);
      first[last] *= kBlock;
      const Sum more = block(first, std::min(kBlock, shape[last] - first[last]));
      part = {part.value + more.value, part.power + more.power};
    }
    const std::scoped_lock lock(mutex);
    total = {total.value + part.value, total.power + part.power};
  });
  return total;
}

/// `Real` is wider than the job's precision.
template <class Real>
struct Accumulator {
  Real re = 0;
  Real im = 0;
  double power = 0;

  void add(std::complex<float> a, std::complex<Real> b) {
    re += a.real() * b.real() - a.imag() * b.imag();
    im += a.real() * b.imag() + a.imag() * b.real();
    power += std::norm(a) * static_cast<double>(b.real() * b.real() + b.imag() * b.imag());
  }
};

template <class Real>
Sum transform_at(const Case& job, const Dims& place) {
  const Dims axes = job.axes();
  const Dims in_shape = job.in_shape();
  const Dims strides = c_strides(in_shape);
  Dims summed;
  Dims batch = place;
  for (const Index axis : axes) {
    summed.push_back(in_shape[axis]);
    batch[axis] = 0;
  }
  const auto turns = [&](Index axis, Index sample) {
    return static_cast<long double>(static_cast<__uint128_t>(sample) * place[axis] % job.shape[axis]) / job.shape[axis];
  };
  const auto root = [&](long double turn) {
    return std::polar(1.0L, (job.is_inverse() ? 2 : -2) * std::numbers::pi_v<long double> * turn);
  };
  const Index last = axes.back();
  std::vector<std::complex<Real>> roots(std::min(kBlock, summed.back()));
  for (std::size_t sample = 0; sample < roots.size(); ++sample)
    roots[sample] = root(turns(last, static_cast<Index>(sample)));

  const bool complex = is_complex(job.in_type());
  const bool mirrored = job.kind == FftKind::irfft;
  Sum sum = sum_blocks(summed, [&](const Dims& first, Index count) {
    Index start = dot(batch, strides);
    long double turn = 0;
    for (int index = 0; index < axes.size(); ++index) {
      start += first[index] * strides[axes[index]];
      turn += turns(axes[index], first[index]);
    }
    Accumulator<Real> block;
    for (Index i = 0; i < count; ++i) {
      const Index bin = first.back() + i;
      const float weight = mirrored && bin != 0 && 2 * bin != job.shape[last] ? 2 : 1;
      block.add(weight * element(Noise::input, start + i * strides[last], complex), roots[i]);
    }
    return Sum{Exact(block.re, block.im) * root(turn), block.power};
  });
  if (mirrored) sum = {sum.value.real(), sum.power / 2};
  return {sum.value * job.scale(), sum.power * job.scale() * job.scale()};
}

template <class Real>
Sum convolution_at(const Case& job, const Dims& place) {
  const Dims strides = c_strides(job.shape);
  const Dims tap_strides = c_strides(job.kernel);
  const int last = job.shape.size() - 1;
  return sum_blocks(job.kernel, [&](const Dims& first, Index count) {
    const auto source = [&](int axis, Index tap) {
      return extended(place[axis] + job.offset(axis) - tap, job.shape[axis], job.convolution.boundary);
    };
    Index row = 0;
    for (int axis = 0; axis < last; ++axis) {
      if (source(axis, first[axis]) < 0) return Sum{};
      row += source(axis, first[axis]) * strides[axis];
    }
    Accumulator<Real> block;
    const Index first_tap = dot(first, tap_strides);
    for (Index i = 0; i < count; ++i) {
      const Index column = source(last, first[last] + i);
      if (column >= 0)
        block.add(element(Noise::input, row + column, job.complex), element(Noise::kernel, first_tap + i, job.complex));
    }
    return Sum{{block.re, block.im}, block.power};
  });
}

}  // namespace

void fill(const Runtime& runtime, const Output& array, Noise stream) {
  const DType type = array.type();
  const auto write = precision_of(type) == Precision::float32 ? generate<float> : generate<double>;
  for (const Piece& piece : array.pieces) {
    const Index count = piece.view.shape.product();
    if (piece.view.location.kind != Location::Kind::gpu) {
      write(piece, array.shape, stream, 0, count, piece.view.data);
      continue;
    }
    const Array buffer({std::min<Index>(count, 1 << 24)}, type);
    for (Index first = 0; first < count; first += buffer.shape[0]) {
      const Dims run{std::min(buffer.shape[0], count - first)};
      write(piece, array.shape, stream, first, run[0], buffer.view().data);
      runtime.copy(
          ConstView(buffer.view().data, type, run),
          View(static_cast<std::byte*>(piece.view.data) + first * size_of(type), type, run, {}, piece.view.location));
    }
  }
}

Reference::Reference(const Case& job) {
  const Dims shape = job.out_shape();
  const Index terms = job.kind ? job.points() : job.kernel.product();
  const bool single = job.precision == Precision::float32;
  const auto sum_at = job.kind ? (single ? transform_at<double> : transform_at<long double>)
                               : (single ? convolution_at<double> : convolution_at<long double>);
  std::mt19937_64 random(1);
  for (Index left = std::clamp<Index>((Index{1} << 24) * usable_cores() / terms, 3, 64); left > 0; --left) {
    // The last element shows whether the far end of every axis was reached.
    places_.push_back(
        index_at(left == 1 ? shape.product() - 1 : static_cast<Index>(random() % shape.product()), shape));
    const Sum sum = sum_at(job, places_.back());
    values_.push_back(sum.value);
    power_ += sum.power;
  }
}

double Reference::error_of(const Runtime& runtime, const Input& result) const {
  long double squares = 0;
  for (std::size_t index = 0; index < places_.size(); ++index) {
    for (const auto& [start, view] : result.pieces) {
      Dims local = places_[index];
      std::transform(local.begin(), local.end(), start.begin(), local.begin(), std::minus());
      const auto inside = [](Index position, Index extent) { return position >= 0 && position < extent; };
      if (!std::equal(local.begin(), local.end(), view.shape.begin(), inside)) continue;
      std::complex<float> narrow;
      std::complex<double> wide;
      const bool single = precision_of(view.type) == Precision::float32;
      const auto* address = static_cast<const std::byte*>(view.data) + dot(local, view.strides) * size_of(view.type);
      runtime.copy(ConstView(address, view.type, {1}, {}, view.location),
                   View(single ? static_cast<void*>(&narrow) : &wide, view.type, {1}));
      squares += std::norm((single ? Exact(narrow) : Exact(wide)) - values_[index]);
    }
  }
  return static_cast<double>(std::sqrt(squares / power_));
}

}  // namespace weft::cli::bench
