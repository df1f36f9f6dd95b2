// How the kernels that gather and scatter lines divide their work.
#pragma once

#include <bit>

#include "cuda/launch.cuh"
#include "cuda/line_kernels.hpp"
#include "ops/line.hpp"
#include "spec/box.hpp"

namespace weft::cuda {

inline __device__ bool lacks_imaginary_part(const Sweep& sweep, Index sample) {
  return sweep.transform == Transform::real_inverse && (sample == 0 || 2 * sample == sweep.length);
}

/// One thread's samples: up to kSamplesPerThread of one line, evenly spaced.
struct ThreadShare {
  LineOrigin origin;
  bool exists;  ///< the line is one of the sweep's
  int count;
  Index sample;
  Index sample_step;
  Index slot;  ///< in the frames
  Index slot_step;
};

/// How the threads of a grid share a chunk's samples. A block takes a patch of lines and samples.
struct ChunkWalk {
  Sweep sweep;
  LineChunk chunk;
  Index lines;    ///< in the sweep
  Index samples;  ///< to visit in each
  bool across;    ///< neighbouring threads take neighbouring lines
  int block_lines;
  unsigned line_blocks;
  unsigned sample_blocks;

  ChunkWalk(const Sweep& of, const LineChunk& part, Index visits, bool array_has_columns)
      : sweep(of),
        chunk(part),
        lines(line_count(of)),
        samples(visits),
        across(part.frames.interleaved || array_has_columns) {
    const auto covering = [](Index count, int most) {
      return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<Index>(count, most))));
    };
    // Between columns and rows, a warp that moves samples itself takes 8 lines by 4, which fills sectors on both sides.
    const int widest_span = chunk.frames.interleaved ? 4 : is_plain(sweep) ? 8 : 32;
    block_lines =
        across ? covering(chunk.frames.lines, kThreads / covering(ceil_div(samples, kSamplesPerThread), widest_span))
               : kThreads / covering(samples <= 32 ? samples : ceil_div(samples, 4), kThreads);
    line_blocks = ceil_div(chunk.frames.lines, block_lines);
    sample_blocks = ceil_div(samples, kThreads / block_lines * kSamplesPerThread);
  }

  [[nodiscard]] Index blocks() const { return Index{line_blocks} * sample_blocks; }

  __device__ ThreadShare share(bool real_frames) const {
    const auto& [count, pitch, real_pitch, interleaved, in_distance, out_distance] = chunk.frames;
    const unsigned span = kThreads / block_lines;
    const Index line = across ? Index{blockIdx.x % line_blocks} * block_lines + threadIdx.x % block_lines
                              : Index{blockIdx.x / sample_blocks} * block_lines + threadIdx.x / span;
    const Index start = across ? Index{blockIdx.x / line_blocks} * span * kSamplesPerThread + threadIdx.x / block_lines
                               : Index{blockIdx.x % sample_blocks} * span * kSamplesPerThread + threadIdx.x % span;
    const bool exists = chunk.first + line < lines;
    const auto left = static_cast<unsigned>(ops::clamped(samples - start, 0, span * kSamplesPerThread));
    return {ops::locate(sweep, static_cast<std::uint64_t>(exists ? chunk.first + line : 0)),
            exists,
            line < count ? static_cast<int>((left + span - 1) / span) : 0,
            start,
            span,
            interleaved ? start * count + line : line * (real_frames ? real_pitch : pitch) + start,
            interleaved ? span * count : span};
  }

  /// Calls `visit(origin, exists, sample, slot)`.
  template <class Visit>
  __device__ void operator()(bool real_frames, Visit visit) const {
    const ThreadShare own = share(real_frames);
#pragma unroll 4
    for (int round = 0; round < own.count; ++round)
      visit(own.origin, own.exists, own.sample + round * own.sample_step, own.slot + round * own.slot_step);
  }
};

/// Gathers or scatters the samples of a plain sweep, which need no index map and so move at the memory's speed.
void gather_plain(const ChunkWalk& walk, void* frames, const Bindings& bindings);
void scatter_plain(const ChunkWalk& walk, const void* frames, const Bindings& bindings);

}  // namespace weft::cuda
