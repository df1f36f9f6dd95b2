#include "cuda/chunk_walk.cuh"

namespace weft::cuda {
namespace {

/// A block's patch in shared memory, through which columns of the array become rows of the frames, and back.
template <class Element>
class Turntable {
 public:
  __device__ Turntable(const ChunkWalk& walk, Element* tile)
      : walk_(walk), tile_(tile), span_(kThreads / walk.block_lines) {}

  /// The place of one of the samples of the thread's share.
  __device__ Element& own(int round) const {
    return at(threadIdx.x % walk_.block_lines, threadIdx.x / walk_.block_lines + round * span_);
  }

  /// Calls `visit(place, slot)` for the thread's part of the patch, when neighbouring threads take neighbouring slots.
  template <class Visit>
  __device__ void by_rows(bool real_frames, Visit visit) const {
    const unsigned width = span_ * kSamplesPerThread;
    const Index first_line = Index{blockIdx.x % walk_.line_blocks} * walk_.block_lines;
    const Index first_sample = Index{blockIdx.x / walk_.line_blocks} * width;
    const Index pitch = real_frames ? walk_.chunk.frames.real_pitch : walk_.chunk.frames.pitch;
#pragma unroll
    for (int round = 0; round < kSamplesPerThread; ++round) {
      const unsigned line = (threadIdx.x + round * kThreads) >> (__ffs(width) - 1);
      const unsigned sample = (threadIdx.x + round * kThreads) & (width - 1);
      if (first_line + line < walk_.chunk.frames.lines && first_sample + sample < walk_.samples)
        visit(at(line, sample), (first_line + line) * pitch + first_sample + sample);
    }
  }

 private:
  /// The odd pitch keeps a column off one bank.
  __device__ Element& at(unsigned line, unsigned sample) const {
    return tile_[line * (span_ * kSamplesPerThread + 1) + sample];
  }

  const ChunkWalk& walk_;
  Element* tile_;
  unsigned span_;
};

template <class Real, class Element, bool Gathers>
__global__ void plain_kernel(const __grid_constant__ ChunkWalk walk, const void* __restrict__ from,
                             void* __restrict__ to) {
  constexpr bool kIsReal = std::is_same_v<Real, Element>;
  __shared__ __align__(16) std::byte tile[sizeof(Element) * kThreads * (kSamplesPerThread + 1)];
  const Turntable<Element> table(walk, reinterpret_cast<Element*>(tile));
  const bool turns = walk.across && !walk.chunk.frames.interleaved;
  const Sweep& sweep = walk.sweep;
  const ThreadShare own = walk.share(kIsReal);
  const Index stride = Gathers ? sweep.load.stride : sweep.store.stride;
  const Index place = (Gathers ? own.origin.in : own.origin.out) + own.sample * stride;
  const auto* source = static_cast<const Element*>(from);
  auto* target = static_cast<Element*>(to);
  if (turns && !Gathers) {
    table.by_rows(kIsReal, [&](Element& held, Index slot) { held = source[slot]; });
    __syncthreads();
  }
  Element values[kSamplesPerThread]{};
#pragma unroll
  for (int round = 0; round < kSamplesPerThread; ++round) {
    if (round >= own.count || !own.exists) continue;
    values[round] = Gathers ? source[place + round * own.sample_step * stride]
                    : turns ? table.own(round)
                            : source[own.slot + round * own.slot_step];
  }
#pragma unroll
  for (int round = 0; round < kSamplesPerThread; ++round) {
    if (round >= own.count) continue;
    Element value = values[round] * static_cast<Real>(sweep.scale);
    if constexpr (Gathers && !kIsReal) {
      if (lacks_imaginary_part(sweep, own.sample + round * own.sample_step)) value.im = 0;
    }
    if (!Gathers) {
      if (own.exists) target[place + round * own.sample_step * stride] = value;
    } else if (turns) {
      table.own(round) = value;
    } else {
      target[own.slot + round * own.slot_step] = value;
    }
  }
  if (turns && Gathers) {
    __syncthreads();
    table.by_rows(kIsReal, [&](const Element& held, Index slot) { target[slot] = held; });
  }
}

template <bool Gathers>
auto plain_kernel_for(DType type) {
  switch (type) {
    case DType::float32: return plain_kernel<float, float, Gathers>;
    case DType::float64: return plain_kernel<double, double, Gathers>;
    case DType::complex64: return plain_kernel<float, Complex<float>, Gathers>;
    default: return plain_kernel<double, Complex<double>, Gathers>;
  }
}

}  // namespace

void gather_plain(const ChunkWalk& walk, void* frames, const Bindings& bindings) {
  const Operand& in = walk.sweep.in;
  launch(plain_kernel_for<true>(in.type), walk.blocks(), bindings.stream, walk, bindings.address(in), frames);
}

void scatter_plain(const ChunkWalk& walk, const void* frames, const Bindings& bindings) {
  const Operand& out = walk.sweep.out;
  launch(plain_kernel_for<false>(out.type), walk.blocks(), bindings.stream, walk, frames, bindings.address(out));
}

}  // namespace weft::cuda
