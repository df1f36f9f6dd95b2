#include "cuda/launch.cuh"
#include "cuda/line_kernels.hpp"
#include "ops/line.hpp"
#include "spec/box.hpp"

namespace weft::cuda {
namespace {

constexpr int kSamplesPerThread = 8;

/// How the threads of a grid share a chunk's samples. A block takes a patch of lines and samples.
struct ChunkWalk {
  Sweep sweep;
  LineChunk chunk;
  Index lines;    ///< in the sweep
  Index samples;  ///< to visit in each
  int block_lines;
  unsigned line_blocks;
  unsigned sample_blocks;

  ChunkWalk(const Sweep& of, const LineChunk& part, Index visits)
      : sweep(of), chunk(part), lines(line_count(of)), samples(visits) {
    const auto covering = [](Index count, int most) {
      return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<Index>(count, most))));
    };
    block_lines = chunk.interleaved ? covering(chunk.count, 64)
                                    : kThreads / covering(samples <= 32 ? samples : ceil_div(samples, 4), kThreads);
    line_blocks = ceil_div(chunk.count, block_lines);
    sample_blocks = ceil_div(samples, kThreads / block_lines * kSamplesPerThread);
  }

  [[nodiscard]] Index blocks() const { return Index{line_blocks} * sample_blocks; }

  /// Calls `visit(origin, exists, sample, slot)`, where `slot` is the sample's index in the frames.
  template <class Visit>
  __device__ void operator()(bool real_frames, Visit visit) const {
    const unsigned span = kThreads / block_lines;
    const Index line = chunk.interleaved ? Index{blockIdx.x % line_blocks} * block_lines + threadIdx.x % block_lines
                                         : Index{blockIdx.x / sample_blocks} * block_lines + threadIdx.x / span;
    const Index start = chunk.interleaved
                            ? Index{blockIdx.x / line_blocks} * span * kSamplesPerThread + threadIdx.x / block_lines
                            : Index{blockIdx.x % sample_blocks} * span * kSamplesPerThread + threadIdx.x % span;
    if (line >= chunk.count) return;
    const bool exists = chunk.first + line < lines;
    const LineOrigin origin = ops::locate(sweep, static_cast<std::uint64_t>(exists ? chunk.first + line : 0));
    const Index pitch = real_frames ? 2 * chunk.pitch : chunk.pitch;
#pragma unroll 4
    for (int round = 0; round < kSamplesPerThread; ++round) {
      const Index sample = start + round * span;
      if (sample >= samples) continue;
      visit(origin, exists, sample, chunk.interleaved ? sample * chunk.count + line : line * pitch + sample);
    }
  }
};

template <class Real>
__device__ __noinline__ Complex<Real> load_converting(DType type, const void* data, Index index) {
  return ops::with_elements(type, data, [=](const auto* elements) { return ops::to_complex<Real>(elements[index]); });
}

template <class Real>
__global__ void gather_kernel(const __grid_constant__ ChunkWalk walk, ops::Roots twist, DType real_type,
                              DType complex_type, const void* __restrict__ in, void* __restrict__ frames) {
  const Sweep& sweep = walk.sweep;
  const bool real_frames = sweep.transform == Transform::real_forward;
  walk(real_frames, [&](const LineOrigin& origin, bool exists, Index sample, Index slot) {
    const auto load = [&](Index at) -> Complex<Real> {
      const Index source = exists ? ops::source_index(sweep.load, origin.read + at) : -1;
      if (source < 0) return {};
      const Index index = origin.in + source * sweep.load.stride;
      if (sweep.in.type == real_type) return {static_cast<const Real*>(in)[index], 0};
      if (sweep.in.type == complex_type) return static_cast<const Complex<Real>*>(in)[index];
      return load_converting<Real>(sweep.in.type, in, index);
    };
    Complex<Real> value = load(sample);
    if (sweep.fold) {
      value = ops::fold(value.re, load(sample + sweep.length).re, twist.power<Real>(sample));
    } else if (origin.read + sample >= sweep.conjugate_loads_from) {
      value = conj(value);
    }
    if (sweep.transform == Transform::real_inverse && (sample == 0 || 2 * sample == sweep.length)) value.im = 0;
    if (real_frames) {
      static_cast<Real*>(frames)[slot] = value.re;
    } else {
      static_cast<Complex<Real>*>(frames)[slot] = value;
    }
  });
}

template <class Real>
__global__ void multiply_kernel(const __grid_constant__ ChunkWalk walk, const void* __restrict__ filter,
                                void* __restrict__ frames) {
  walk(false, [&](const LineOrigin& origin, bool, Index sample, Index slot) {
    Complex<Real>& point = static_cast<Complex<Real>*>(frames)[slot];
    point = point * static_cast<const Complex<Real>*>(filter)[origin.filter + sample * walk.sweep.filter_stride];
  });
}

template <class Real>
__global__ void scatter_kernel(const __grid_constant__ ChunkWalk walk, SweepTables tables, bool complex_out,
                               const void* __restrict__ frames, void* __restrict__ out, int* not_finite) {
  const Sweep& sweep = walk.sweep;
  const bool real_frames = sweep.transform == Transform::real_inverse;
  walk(real_frames, [&](const LineOrigin& origin, bool exists, Index sample, Index slot) {
    if (!exists) return;
    const auto store = [&](Index at, Complex<Real> result) {
      if (at < sweep.store.skip || origin.write + at >= sweep.store.end) return;
      const Index index = origin.out + (origin.write + at) * sweep.store.stride;
      if (complex_out) {
        static_cast<Complex<Real>*>(out)[index] = result;
      } else {
        static_cast<Real*>(out)[index] = result.re;
      }
    };
    Complex<Real> value = real_frames ? Complex<Real>{static_cast<const Real*>(frames)[slot], 0}
                                      : static_cast<const Complex<Real>*>(frames)[slot];
    if (sweep.check_finite && sample == 0 && !weft::is_finite(value)) *not_finite = 1;
    value = value * static_cast<Real>(sweep.scale);
    if (sweep.unfold) {
      value = ops::unfold(value, tables.twist.power<Real>(sample));
      store(sample + sweep.length, {value.im, 0});
    }
    if (sweep.twiddle.exponent != Twiddle::Exponent::none) {
      value = value * ops::twiddle_factor<Real>(sweep.twiddle, tables.twiddles, sample, origin.column);
    }
    store(sample, sample >= sweep.conjugate_stores_from ? conj(value) : value);
  });
}

/// One thread for each line. Of two lines at opposite frequencies, the earlier mends both.
template <class Real>
__global__ void hermitian_kernel(const __grid_constant__ Sweep sweep, IoAxis slow, IoAxis fast, Index lines,
                                 void* spectrum) {
  const Index line = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (line >= lines) return;
  const Index column = line % fast.extent;
  const Index row = line / fast.extent % slow.extent;
  const Index own = row * slow.in + column * fast.in;
  const Index opposite = (slow.extent - row) % slow.extent * slow.in + (fast.extent - column) % fast.extent * fast.in;
  if (opposite < own) return;
  auto* plane = static_cast<Complex<Real>*>(spectrum) +
                ops::locate(sweep, static_cast<std::uint64_t>(line / fast.extent / slow.extent)).in;
  for (int left = sweep.length % 2 == 0 ? 2 : 1; left > 0; --left, plane += sweep.length / 2 * sweep.load.stride) {
    const Complex<Real> mean = plane[own] * Real(0.5) + conj(plane[opposite]) * Real(0.5);
    plane[own] = mean;
    plane[opposite] = conj(mean);
  }
}

/// A CopyShape in a form that a kernel can take, fastest axis first.
struct ElementWalk {
  int rank;
  std::uint64_t count;
  std::uint64_t extent[Dims::kCapacity]{};
  Index from[Dims::kCapacity]{};
  Index to[Dims::kCapacity]{};

  explicit ElementWalk(const CopyShape& shape) : rank(shape.extent.size()), count(shape.extent.product()) {
    std::reverse_copy(shape.extent.begin(), shape.extent.end(), extent);
    std::reverse_copy(shape.from.begin(), shape.from.end(), from);
    std::reverse_copy(shape.to.begin(), shape.to.end(), to);
  }

  [[nodiscard]] Index blocks() const { return ceil_div(static_cast<Index>(count), kThreads * kSamplesPerThread); }
};

/// Loads all of a thread's elements before it stores any, which keeps enough of them in flight.
template <class Element, class Map>
__global__ void map_kernel(const __grid_constant__ ElementWalk walk, const std::byte* from, std::byte* to, Map map) {
  const std::uint64_t start = std::uint64_t{blockIdx.x} * kThreads * kSamplesPerThread + threadIdx.x;
  Element values[kSamplesPerThread];
  Index targets[kSamplesPerThread];
#pragma unroll
  for (int round = 0; round < kSamplesPerThread; ++round) {
    std::uint64_t index = start + round * kThreads;
    if (index >= walk.count) continue;
    Index source = 0;
    targets[round] = 0;
#pragma unroll 1
    for (int axis = 0; axis < walk.rank; ++axis) {
      const std::uint64_t rest = axis + 1 < walk.rank ? index / walk.extent[axis] : 0;
      const auto position = static_cast<Index>(index - rest * walk.extent[axis]);
      source += position * walk.from[axis];
      targets[round] += position * walk.to[axis];
      index = rest;
    }
    values[round] = *reinterpret_cast<const Element*>(from + source);
  }
#pragma unroll
  for (int round = 0; round < kSamplesPerThread; ++round) {
    if (start + round * kThreads < walk.count) *reinterpret_cast<Element*>(to + targets[round]) = map(values[round]);
  }
}

struct Identity {
  template <class Element>
  __device__ Element operator()(Element value) const {
    return value;
  }
};

template <class Real>
struct Times {
  Real factor;
  template <class Element>
  __device__ Element operator()(Element value) const {
    return value * factor;
  }
};

template <class Element, class Map>
void map_elements(const CopyShape& shape, const std::byte* from, std::byte* to, void* stream, Map map) {
  const ElementWalk walk(shape);
  launch(map_kernel<Element, Map>, walk.blocks(), stream, walk, from, to, map);
}

bool is_single(const Sweep& sweep) { return sweep.precision == Precision::float32; }

}  // namespace

void gather(const Sweep& sweep, const LineChunk& chunk, const SweepTables& tables, void* frames,
            const Bindings& bindings) {
  const ChunkWalk walk(sweep, chunk, sweep.fold ? sweep.length : samples_in(sweep));
  launch(is_single(sweep) ? gather_kernel<float> : gather_kernel<double>, walk.blocks(), bindings.stream, walk,
         tables.twist, real_type(sweep.precision), complex_type(sweep.precision), bindings.address(sweep.in), frames);
}

void multiply(const Sweep& sweep, const LineChunk& chunk, void* frames, const Bindings& bindings) {
  const ChunkWalk walk(sweep, chunk, sweep.length);
  launch(is_single(sweep) ? multiply_kernel<float> : multiply_kernel<double>, walk.blocks(), bindings.stream, walk,
         bindings.address(sweep.filter), frames);
}

void scatter(const Sweep& sweep, const LineChunk& chunk, const SweepTables& tables, const void* frames,
             const Bindings& bindings) {
  const ChunkWalk walk(sweep, chunk, sweep.unfold ? sweep.length : samples_out(sweep));
  launch(is_single(sweep) ? scatter_kernel<float> : scatter_kernel<double>, walk.blocks(), bindings.stream, walk,
         tables, is_complex(sweep.out.type), frames, bindings.address(sweep.out), bindings.not_finite);
}

void make_hermitian(const DirectCall& call, const Bindings& bindings) {
  const IoAxis slow = call.axes.size() > 2 ? call.axes[0] : IoAxis{};
  const IoAxis fast = call.axes.size() > 1 ? call.axes[call.axes.size() - 2] : IoAxis{};
  const Index lines = line_count(call.sweep) * slow.extent * fast.extent;
  launch(is_single(call.sweep) ? hermitian_kernel<float> : hermitian_kernel<double>, ceil_div(lines, kThreads),
         bindings.stream, call.sweep, slow, fast, lines, bindings.address(call.sweep.in));
}

void copy(const CopyShape& shape, const std::byte* from, std::byte* to, void* stream) {
  switch (shape.width) {
    case 1: return map_elements<std::uint8_t>(shape, from, to, stream, Identity{});
    case 2: return map_elements<std::uint16_t>(shape, from, to, stream, Identity{});
    case 4: return map_elements<std::uint32_t>(shape, from, to, stream, Identity{});
    case 8: return map_elements<std::uint64_t>(shape, from, to, stream, Identity{});
    default: return map_elements<uint4>(shape, from, to, stream, Identity{});
  }
}

void scale(const Copy& region, double factor, const Bindings& bindings) {
  std::byte* data = bindings.address(region.to);
  const Times<float> single{static_cast<float>(factor)};
  switch (region.to.type) {
    case DType::float32: return map_elements<float>(region.shape, data, data, bindings.stream, single);
    case DType::float64: return map_elements<double>(region.shape, data, data, bindings.stream, Times<double>{factor});
    case DType::complex64: return map_elements<Complex<float>>(region.shape, data, data, bindings.stream, single);
    default: return map_elements<Complex<double>>(region.shape, data, data, bindings.stream, Times<double>{factor});
  }
}

}  // namespace weft::cuda
