// The convolution that an expert writes on an FFT library: pad to the least 7-smooth size, transform, multiply by a
// spectrum made beforehand, transform back, crop. It shares no code with Weft, whose results it helps to check.
#pragma once

#include "bench/case.hpp"

#ifdef __CUDACC__
#define WEFT_BENCH_HD __host__ __device__
#else
#define WEFT_BENCH_HD
#endif

namespace weft::cli::bench {

/// The index that the boundary rule gives for a position, or -1 for a zero.
WEFT_BENCH_HD inline Index extended(Index position, Index extent, Boundary rule) {
  if (position >= 0 && position < extent) return position;
  if (rule == Boundary::zero) return -1;
  if (rule == Boundary::nearest || extent == 1) return position < 0 ? 0 : extent - 1;
  const Index period = rule == Boundary::wrap ? extent : rule == Boundary::reflect ? 2 * extent : 2 * extent - 2;
  const Index phase = (position % period + period) % period;
  return phase < extent ? phase : rule == Boundary::reflect ? period - 1 - phase : period - phase;
}

/// Index i of `to` takes index `i + shift` of `from`.
struct AxisFraming {
  Index to = 1;
  Index from = 1;
  Index shift = 0;
};

/// A copy between packed arrays of different shapes: padding or cropping.
struct Framing {
  AxisFraming z;
  AxisFraming y;
  AxisFraming x;
  Boundary boundary = Boundary::zero;

  /// Where a row of the target starts in the source, or -1 if it is zero.
  [[nodiscard]] WEFT_BENCH_HD Index source_row(Index plane, Index row) const {
    const Index from_plane = extended(plane + z.shift, z.from, boundary);
    const Index from_row = extended(row + y.shift, y.from, boundary);
    return from_plane < 0 || from_row < 0 ? -1 : (from_plane * y.from + from_row) * x.from;
  }
};

struct ExpertConvolution {
  explicit ExpertConvolution(const Case& job);

  Case forward;  ///< the transform of the padded frame
  Case inverse;  ///< unscaled; the spectrum carries the scale
  Framing pad;
  Framing pad_kernel;
  Framing crop;
};

}  // namespace weft::cli::bench
