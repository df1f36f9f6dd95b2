#include "cuda/copy_kernels.hpp"
#include "cuda/launch.cuh"
#include "spec/box.hpp"
#include "weft/complex.hpp"

namespace weft::cuda {
namespace {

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

}  // namespace

void copy(const CopyShape& shape, const std::byte* from, std::byte* to, void* stream) {
  switch (shape.width) {
    case 1: return map_elements<std::uint8_t>(shape, from, to, stream, Identity{});
    case 2: return map_elements<std::uint16_t>(shape, from, to, stream, Identity{});
    case 4: return map_elements<std::uint32_t>(shape, from, to, stream, Identity{});
    case 8: return map_elements<std::uint64_t>(shape, from, to, stream, Identity{});
    default: return map_elements<uint4>(shape, from, to, stream, Identity{});
  }
}

void copy_scaled(const Copy& step, double factor, const Bindings& bindings) {
  const std::byte* from = bindings.address(step.from);
  std::byte* to = bindings.address(step.to);
  const Times<float> single{static_cast<float>(factor)};
  switch (step.to.type) {
    case DType::float32: return map_elements<float>(step.shape, from, to, bindings.stream, single);
    case DType::float64: return map_elements<double>(step.shape, from, to, bindings.stream, Times<double>{factor});
    case DType::complex64: return map_elements<Complex<float>>(step.shape, from, to, bindings.stream, single);
    default: return map_elements<Complex<double>>(step.shape, from, to, bindings.stream, Times<double>{factor});
  }
}

}  // namespace weft::cuda
