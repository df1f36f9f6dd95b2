#include "bench/expert.hpp"

namespace weft::cli::bench {
namespace {

/// Even, which real transforms prefer.
Index next_smooth(Index length) {
  if (length == 1) return 1;
  for (length += length % 2;; length += 2) {
    Index rest = length;
    for (const Index prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

}  // namespace

ExpertConvolution::ExpertConvolution(const Case& job) {
  const Dims outputs = job.out_shape();
  const int rank = job.shape.size();
  pad.boundary = job.convolution.mode == Mode::valid ? Boundary::zero : job.convolution.boundary;
  for (int axis = 0; axis < rank; ++axis) {
    const Index inputs = job.shape[axis];
    const Index taps = job.kernel[axis];
    const Index before = taps - 1 - job.offset(axis);
    // Zeros on one side serve the other too, since the transform wraps round.
    const Index shift = pad.boundary == Boundary::zero ? 0 : -before;
    const Index length = next_smooth(std::max({inputs + before, outputs[axis] + job.offset(axis) - shift, taps}));
    const auto member = std::array{&Framing::x, &Framing::y, &Framing::z}.at(rank - 1 - axis);
    pad.*member = {length, inputs, shift};
    pad_kernel.*member = {length, taps, 0};
    crop.*member = {outputs[axis], length, job.offset(axis) - shift};
    forward.shape.push_back(length);
  }
  forward.precision = job.precision;
  forward.kind = job.complex ? FftKind::fft : FftKind::rfft;
  inverse = forward;
  inverse.kind = job.complex ? FftKind::ifft : FftKind::irfft;
  inverse.fft.norm = Norm::forward;
}

}  // namespace weft::cli::bench
