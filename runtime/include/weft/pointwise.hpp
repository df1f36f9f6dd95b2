// Makes a codelet of a functor that is written once. Compiled by nvcc it runs on GPUs too.
#pragma once

#include "weft/codelet.hpp"

namespace weft {

/// An element's index in the whole array.
struct Position {
  Index along[kMaxRank] = {};  // NOLINT(modernize-avoid-c-arrays): indexed in GPU code

  WEFT_HD Index operator[](int axis) const { return along[axis]; }
};

namespace detail {

/// A BoxTask that GPU code can read, with its axes padded to kMaxRank.
template <class In, class Out>
struct PointwiseBox {
  const In* in;
  Out* out;
  Position start;
  Position extent;
  Position in_strides;
  Position out_strides;
  int last;

  explicit PointwiseBox(const BoxTask& task)
      : in(static_cast<const In*>(task.in.data)), out(static_cast<Out*>(task.out.data)), last(task.start.size() - 1) {
    for (int axis = 0; axis <= last; ++axis) {
      start.along[axis] = task.start[axis];
      extent.along[axis] = task.in.shape[axis];
      in_strides.along[axis] = task.in.strides[axis];
      out_strides.along[axis] = task.out.strides[axis];
    }
  }

  /// On `count` elements of one row, from the `number`-th of the box in C order.
  template <class Functor>
  WEFT_HD void run(const Functor& functor, Index number, Index count) const {
    Position position;
    const In* from = in;
    Out* to = out;
    for (int axis = kMaxRank - 1; axis >= 0; --axis) {
      if (axis > last) continue;
      const Index rest = axis == 0 ? 0 : number / extent[axis];
      const Index index = number - rest * extent[axis];
      position.along[axis] = start[axis] + index;
      from += index * in_strides[axis];
      to += index * out_strides[axis];
      number = rest;
    }
    for (Index done = 0;; from += in_strides[last], to += out_strides[last], ++position.along[last]) {
      *to = functor(*from, position);
      if (++done == count) break;
    }
  }
};

#ifdef __CUDACC__
template <class Box, class Functor>
__global__ void pointwise_kernel(Box box, Functor functor, Index count) {
  const Index number = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (number < count) box.run(functor, number, 1);
}
#endif

}  // namespace detail

// The two versions have different names, so that one program can hold both.
#ifdef __CUDACC__
inline namespace on_all_devices {
#else
inline namespace on_cores {
#endif

/// `functor(In value, const Position& index)` gives an `Out`. Each is float, double, or a weft::Complex of those. Mark
/// the functor's operator WEFT_HD; it is copied to the devices by value.
template <class In, class Out = In, class Functor>
Codelet pointwise(Functor functor) {
  using Box = detail::PointwiseBox<In, Out>;
  Codelet codelet{dtype_of<In>(), dtype_of<Out>()};
  codelet.cpu = [functor](const BoxTask& task) {
    const Box box(task);
    const Index row = task.in.shape.back();
    for (Index number = 0, count = task.in.shape.product(); number < count; number += row)
      box.run(functor, number, row);
  };
#ifdef __CUDACC__
  codelet.gpu = [functor](const BoxTask& task) {
    constexpr unsigned kThreads = 256;
    const Index count = task.in.shape.product();
    detail::
        pointwise_kernel<<<(count + kThreads - 1) / kThreads, kThreads, 0, static_cast<cudaStream_t>(task.stream)>>>(
            Box(task), functor, count);
  };
#endif
  return codelet;
}

}  // namespace on_cores
}  // namespace weft
