// A Stockham transform of one line by a group of threads. Of T threads, thread t holds points t, t + T, t + 2T ... in
// registers, in natural order both before and after, so that a filter and a second transform can follow at once.
#pragma once

#include "cuda/on_chip_kernel.hpp"
#include "ops/butterflies.hpp"

namespace weft::cuda {

using ops::rotate;
using ops::unrolled;

/// A thread's place in its block.
struct Seat {
  unsigned line;
  unsigned thread;
};

/// Neighbouring threads take neighbouring addresses: the same sample of several columns, or several of one row.
template <int Threads>
__device__ __forceinline__ Seat seat_among(unsigned thread, unsigned lines, bool columns) {
  return columns ? Seat{thread & (lines - 1), thread >> (__ffs(lines) - 1)} : Seat{thread / Threads, thread % Threads};
}

template <int Length, int Points, int Done>
inline constexpr int kRadix = next_radix(Length, Points, Done);

/// Multiplies point r of a butterfly by the r-th power of its root. Most powers are products of two that were loaded,
/// since the table competes with shared memory for the same pipeline.
template <int Done, int Radix, class Real>
__device__ __forceinline__ void apply_twiddles(Complex<Real> (&points)[Radix],
                                               const Complex<Real>* __restrict__ roots) {
  Complex<Real> low[4];
  Complex<Real> high;
#pragma unroll
  for (int r = 1; r < Radix; ++r) {
    if (r < 4) low[r] = roots[(r - 1) * Done];
    if (r % 4 == 0) high = roots[(r - 1) * Done];
    points[r] = points[r] * (r < 4 ? low[r] : r % 4 == 0 ? high : high * low[r % 4]);
  }
}

/// Every thread of the block must call this. Threads move to `final_seat` at the first exchange, which lets a line be
/// loaded as a row and stored as a column.
template <int Length, int Done = 1, int Points, class Real>
__device__ __forceinline__ void transform(Complex<Real> (&v)[Points], Seat seat, Seat final_seat, Complex<Real>* shared,
                                          unsigned pitch, const Complex<Real>* __restrict__ roots) {
  constexpr int kThreads = Length / Points;
  constexpr int kR = kRadix<Length, Points, Done>;
  constexpr int kButterflies = Points / kR;
  static_assert(kR > 1, "every prime factor of the length must divide the points of a thread");
#pragma unroll
  for (int b = 0; b < kButterflies; ++b) {
    Complex<Real> points[kR];
#pragma unroll
    for (int r = 0; r < kR; ++r) points[r] = v[b + r * kButterflies];
    if constexpr (Done > 1) apply_twiddles<Done>(points, roots + (Done - Points) + (seat.thread + b * kThreads) % Done);
    ops::butterfly(points);
#pragma unroll
    for (int r = 0; r < kR; ++r) v[b + r * kButterflies] = points[r];
  }
  if constexpr (Done * kR < Length) {
    __syncthreads();
    Complex<Real>* line = shared + seat.line * pitch;
#pragma unroll
    for (int b = 0; b < kButterflies; ++b) {
      // In the first exchange each thread writes a run of its own, and one point of padding after each run spreads the
      // threads over the banks.
      const unsigned index = seat.thread + b * kThreads;
      Complex<Real>* first = line + (Done == 1 ? index * (kR + 1) : index / Done * (Done * kR) + index % Done);
#pragma unroll
      for (int r = 0; r < kR; ++r) first[r * Done] = v[b + r * kButterflies];
    }
    __syncthreads();
    const unsigned t = final_seat.thread;
    line = shared + final_seat.line * pitch + t + (Done == 1 ? t / Points : 0);
#pragma unroll
    for (int m = 0; m < Points; ++m) {
      const int start = m * kThreads;
      const bool carries = Points % kThreads != 0 && start % Points != 0 && t % Points + start % Points >= Points;
      v[m] = Done == 1 ? line[start + start / Points + carries] : line[start];
    }
    transform<Length, Done * kR>(v, final_seat, final_seat, shared, pitch, roots);
  }
}

}  // namespace weft::cuda
