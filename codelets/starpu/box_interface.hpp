// A StarPU data interface for a box whose replicas lie, each with its own strides, in memory that the plan owns.
// StarPU's built-in interfaces count in 32 bits and allocate their replicas themselves.
#pragma once

#include <starpu.h>

#include <functional>

#include "spec/copy.hpp"

namespace weft::starpu {

struct BoxTransfer {
  CopyShape shape;
  const std::byte* from;
  unsigned from_node;
  std::byte* to;
  unsigned to_node;
};

/// Registers the box at home on its source node, with a replica at its destination that StarPU fills when a task reads
/// it there. If `cancelled` then says so, the destination is left as it was. `cancelled` outlives the handle.
starpu_data_handle_t register_box(const BoxTransfer& transfer, const std::function<bool()>& cancelled);

}  // namespace weft::starpu
