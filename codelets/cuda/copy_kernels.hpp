// Copies within a GPU, with any strides. Each function enqueues one kernel.
#pragma once

#include "spec/copy.hpp"

namespace weft::cuda {

void copy(const CopyShape& shape, const std::byte* from, std::byte* to, void* stream);

inline void copy(const Copy& step, const Bindings& bindings) {
  copy(step.shape, bindings.address(step.from), bindings.address(step.to), bindings.stream);
}

/// The two ends may be the same elements.
void copy_scaled(const Copy& step, double factor, const Bindings& bindings);

}  // namespace weft::cuda
