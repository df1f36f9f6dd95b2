// The fused kernel for plain real transforms of rows. 2N reals are read as N pairs and transformed as such. With
// w = exp(-i pi / N) and Z' the conjugate of Z[N - k], the spectrum is X[k] = (Z + Z') / 2 - i w^k (Z - Z') / 2.
#pragma once

#include "cuda/on_chip_transform.cuh"
#include "ops/line.hpp"

namespace weft::cuda {

/// Twice X[k] from Z[k] and Z[N - k]. Given the conjugates of X[k] and X[N - k], it is twice the conjugate of Z[k].
template <class Real>
__device__ __forceinline__ Complex<Real> untangle(Complex<Real> point, Complex<Real> partner, Complex<Real> root) {
  return point + conj(partner) + rotate<1, 4>(root * (point - conj(partner)));
}

template <class Real, int Length, int Points, int ThreadLimit>
__global__ void __launch_bounds__(ThreadLimit, 1)
    real_sweep_on_chip(const __grid_constant__ OnChipArguments arguments) {
  using Point = Complex<Real>;
  constexpr int kThreads = Length / Points;
  extern __shared__ uint4 words[];
  auto* shared = reinterpret_cast<Point*>(words);
  const Sweep& sweep = arguments.sweep;
  const bool forward = sweep.transform == Transform::real_forward;
  const Seat seat{threadIdx.x / kThreads, threadIdx.x % kThreads};
  const unsigned t = seat.thread;
  // Threads past the last line repeat it, so as to meet every barrier, and store nothing.
  const unsigned number = blockIdx.x * arguments.lines + seat.line;
  const unsigned last = arguments.rows * arguments.row_length - 1;
  const LineOrigin origin = ops::locate(sweep, min(number, last));
  const Point* in = static_cast<const Point*>(arguments.in) + (forward ? origin.in / 2 : origin.in);
  Point* out = static_cast<Point*>(arguments.out) + (forward ? origin.out : origin.out / 2) + t;
  const auto* roots = static_cast<const Point*>(arguments.roots);
  const auto root_of_thread = [&] { return roots[Length + t] * roots[Length + t]; };
  Point* line = shared + seat.line * arguments.pitch;

  Point v[Points];
  // Each point meets its partner in shared memory. `edge` stands for point N, and is thread 0's.
  const auto untangle_all = [&](Point edge) {
#pragma unroll
    for (int m = 0; m < Points; ++m) line[t + m * kThreads] = v[m];
    if (t == 0) line[Length] = edge;
    __syncthreads();
    const Point root = root_of_thread();
    unrolled<Points>([&](auto index) {
      constexpr int kM = decltype(index)::value;
      v[kM] = untangle(v[kM], line[Length - kM * kThreads - t], rotate<kM, 2 * Points>(root));
    });
  };

#pragma unroll
  for (int m = 0; m < Points; ++m) v[m] = in[t + m * kThreads];
  if (!forward) {
#pragma unroll
    for (int m = 0; m < Points; ++m) v[m] = conj(v[m]);
    if (t == 0) v[0].im = 0;
    untangle_all({t == 0 ? in[Length].re : 0, 0});
  }
  transform<Length>(v, seat, seat, shared, arguments.pitch, roots);
  const auto scale = static_cast<Real>(forward ? sweep.scale / 2 : sweep.scale);
  if (forward) {
    if (t == 0 && number <= last) out[Length] = {2 * scale * (v[0].re - v[0].im), 0};
    __syncthreads();
    untangle_all(v[0]);
  }
  if (number > last) return;
#pragma unroll
  for (int m = 0; m < Points; ++m) out[m * kThreads] = {v[m].re * scale, v[m].im * (forward ? scale : -scale)};
}

}  // namespace weft::cuda
