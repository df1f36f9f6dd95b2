// The fused kernel for plain complex transforms. With no maps to follow, a block starts loading at once, and one launch
// can interleave the blocks of two sweeps.
#pragma once

#include "cuda/on_chip_kernel.cuh"

namespace weft::cuda {

/// Blocks start in the order of their numbers, so those that this waits for are running or done.
__device__ __forceinline__ void wait_for_count(const unsigned* counter, unsigned count) {
  for (unsigned seen = 0; seen < count;) {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
  }
}

/// Row y of the grid holds the first sweep's blocks of slab y, then those of the second sweep, if there is one, of an
/// earlier slab.
template <class Real, int Length, int Points, int ThreadLimit>
__global__ void __launch_bounds__(ThreadLimit, 1) plain_sweeps_on_chip(const __grid_constant__ PlainArguments work) {
  constexpr int kThreads = Length / Points;
  extern __shared__ uint4 words[];
  const bool follows = blockIdx.x >= work.leading_blocks;
  const unsigned slab = follows ? blockIdx.y - work.lag : blockIdx.y;
  if (slab >= work.slabs) return;
  const PlainSweep& sweep = work.sweeps[follows];
  const Seat seat = seat_among<kThreads>(threadIdx.x, work.lines, sweep.columns);
  const unsigned line = (follows ? blockIdx.x - work.leading_blocks : blockIdx.x) * work.lines + seat.line;
  const unsigned row = line / sweep.row_length;
  const unsigned column = line - row * sweep.row_length;
  const bool exists = row < sweep.rows && column < sweep.row_lines;
  const auto first_of = [&](const PlainSide& side) {
    return static_cast<Complex<Real>*>(side.data) + slab * side.slab_step + row * side.row_step +
           column * side.line_step + seat.thread * side.stride;
  };
  if (follows) {
    if (threadIdx.x == 0) wait_for_count(work.finished + slab, work.leading_blocks);
    __syncthreads();
  }

  Complex<Real> v[Points];
  // Threads past the last line read the first, so as to meet every barrier, and store nothing.
  const Complex<Real>* in = exists ? first_of(sweep.in) : static_cast<const Complex<Real>*>(sweep.in.data);
  const Index in_step = exists ? kThreads * sweep.in.stride : 0;
#pragma unroll
  for (int m = 0; m < Points; ++m, in += in_step) v[m] = load_widely(*in);
  const Real sign = sweep.inverse ? -1 : 1;
#pragma unroll
  for (int m = 0; m < Points; ++m) v[m].im *= sign;
  transform<Length>(v, seat, seat, reinterpret_cast<Complex<Real>*>(words), work.pitch,
                    static_cast<const Complex<Real>*>(work.roots));
  if (exists) {
    const auto scale = static_cast<Real>(sweep.scale);
    Complex<Real>* out = first_of(sweep.out);
#pragma unroll
    for (int m = 0; m < Points; ++m, out += kThreads * sweep.out.stride)
      *out = {v[m].re * scale, v[m].im * (scale * sign)};
  }
  if (work.finished == nullptr || follows) return;
  __syncthreads();
  if (threadIdx.x == 0) asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(work.finished + slab) : "memory");
}

}  // namespace weft::cuda
