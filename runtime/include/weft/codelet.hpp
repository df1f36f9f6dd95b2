// A step of the caller's own, which Weft calls box by box.
#pragma once

#include <functional>

#include "weft/view.hpp"

namespace weft {

/// One box of the array, in the memory of the device that is called. `in` and `out` have its shape, any strides, and do
/// not overlap.
struct BoxTask {
  ConstView in;
  View out;
  Dims start;              ///< the index of the box's first element in the whole array
  void* stream = nullptr;  ///< on a GPU, the cudaStream_t on which to enqueue the work
};

/// Its functions are called from several threads at once, and must not call Weft. What they throw fails the run and
/// reaches its caller. If one is empty, the whole plan keeps off those devices.
struct Codelet {
  DType in_type = DType::float32;   ///< the values are converted to it; a floating type
  DType out_type = DType::float32;  ///< a floating type
  Dims whole_axes = {};             ///< boxes are cut only along the others
  std::function<void(const BoxTask&)> cpu = {};
  std::function<void(const BoxTask&)> gpu = {};  ///< called on the host, with the GPU current
};

}  // namespace weft
