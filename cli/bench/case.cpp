#include "bench/case.hpp"

#include <cmath>
#include <random>

#include "commands.hpp"

namespace weft::cli::bench {
namespace {

template <class Value>
std::string key_of(const std::map<std::string, Value>& names, Value value) {
  return std::find_if(names.begin(), names.end(), [&](const auto& entry) { return entry.second == value; })->first;
}

}  // namespace

void Case::check() const {
  if (kind.has_value() != kernel.empty())
    reject(kind ? "a transform takes no kernel" : "a convolution needs SHAPE:KERNEL");
  if (in_place && kind != FftKind::fft && kind != FftKind::ifft) reject("--in-place is for fft and ifft");
  if (!kind && (shape.size() > 3 || !fft.axes.empty()))
    reject("a convolution is timed along all of its one to three axes");
  static_cast<void>(out_shape());
  for (int axis = 0; convolution.mode == Mode::valid && axis < kernel.size(); ++axis) {
    if (kernel[axis] > shape[axis]) reject("in mode valid, time the larger array as the input");
  }
}

Dims Case::in_shape() const { return kind == FftKind::irfft ? fft_shape(FftKind::rfft, shape, fft.axes) : shape; }

Dims Case::out_shape() const {
  if (!kind) return convolution_shape(shape, kernel, convolution);
  return fft_shape(kind == FftKind::rfft ? FftKind::rfft : FftKind::fft, shape, fft.axes);
}

DType Case::in_type() const {
  return (kind ? kind != FftKind::rfft : complex) ? complex_type(precision) : real_type(precision);
}
DType Case::out_type() const {
  return (kind ? kind != FftKind::irfft : complex) ? complex_type(precision) : real_type(precision);
}
Index Case::in_bytes() const { return in_shape().product() * static_cast<Index>(size_of(in_type())); }
Index Case::out_bytes() const { return out_shape().product() * static_cast<Index>(size_of(out_type())); }

Dims Case::axes() const {
  Dims all;
  for (int axis = 0; fft.axes.empty() && axis < shape.size(); ++axis) all.push_back(axis);
  for (const Index axis : fft.axes) all.push_back(axis < 0 ? axis + shape.size() : axis);
  return all;
}

Index Case::points() const {
  Index count = 1;
  for (const Index axis : axes()) count *= shape[axis];
  return count;
}

long double Case::scale() const {
  const auto count = static_cast<long double>(points());
  if (fft.norm == Norm::ortho) return 1 / std::sqrt(count);
  return is_inverse() == (fft.norm == Norm::backward) ? 1 / count : 1;
}

Index Case::offset(int axis) const {
  return convolution.mode == Mode::full ? 0 : (kernel[axis] - 1) / (convolution.mode == Mode::same ? 2 : 1);
}

double Case::flops() const {
  const bool real = !is_complex(in_type()) || !is_complex(out_type());
  return (real ? 2.5 : 5) * (kind ? 1 : 2) * static_cast<double>(shape.product()) * std::log2(points());
}

std::string Case::name() const {
  std::string text = kind ? key_of(kFftKinds, *kind) + " " + to_string(shape)
                          : "convolve " + to_string(shape) + ":" + to_string(kernel);
  text += std::string(" ") + name_of(in_type());
  if (!fft.axes.empty()) text += " axes " + to_string(fft.axes, ",");
  if (fft.norm != Norm::backward) text += " " + key_of(kNorms, fft.norm);
  if (convolution.mode != Mode::same) text += " " + key_of(kModes, convolution.mode);
  if (convolution.boundary != Boundary::zero) text += " " + key_of(kBoundaries, convolution.boundary);
  return in_place ? text + " in place" : text;
}

Plan Case::plan(const Runtime& runtime, const Input& in, const Input& taps, const Output& out) const {
  return kind ? runtime.plan_fft(*kind, in, out, fft) : runtime.plan_convolution(in, taps, out, convolution);
}

std::vector<Case> random_cases(int count, unsigned seed) {
  std::mt19937 random(seed);
  const auto uniform = [&](double low, double high) {
    return low + (high - low) * static_cast<double>(random()) * 0x1p-32;
  };
  std::vector<Case> cases;
  while (static_cast<int>(cases.size()) < count) {
    Case job;
    job.precision = random() % 2 == 0 ? Precision::float32 : Precision::float64;
    job.complex = random() % 2 == 0;
    job.convolution = {static_cast<Mode>(random() % 3), static_cast<Boundary>(random() % 5)};
    double bits = uniform(20, 32) - std::log2(size_of(job.in_type()));
    const double reach = uniform(0, 1);
    for (unsigned left = 1 + random() % 3; left > 0; --left) {
      const double share = left == 1 ? bits : bits / left * uniform(0.75, 1.25);
      bits -= share;
      job.shape.push_back(std::llround(std::exp2(share)));
      job.kernel.push_back(
          std::llround(3 * std::pow(static_cast<double>(job.shape.back()) / 3, reach * uniform(0.8, 1))));
    }
    // cuFFT's padded arrays must fit on the GPU too.
    auto padded = static_cast<double>(size_of(job.in_type()));
    for (int axis = 0; axis < job.shape.size(); ++axis) {
      padded *= static_cast<double>(job.shape[axis] + job.kernel[axis] * (job.convolution.mode == Mode::full ? 2 : 1));
    }
    if (padded < 0x1p33) cases.push_back(job);
  }
  return cases;
}

}  // namespace weft::cli::bench
