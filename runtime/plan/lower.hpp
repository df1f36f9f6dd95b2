// Turns one box of a pass into the steps of one task.
#pragma once

#include "plan/field.hpp"
#include "plan/pass.hpp"
#include "spec/backend.hpp"

namespace weft::plan {

/// Where the task finds its boxes. Each fragment is exactly the box that the pass asks for.
struct TaskOperands {
  Fragment in;
  Fragment out;
  std::vector<Fragment> sides;  ///< as the pass lists them
  Dims order;                   ///< of the axes in the intermediates
  bool may_overwrite_input = false;
};

struct TaskBody {
  std::vector<Step> steps;
  Index scratch_bytes = 0;

  /// Takes a new piece of the worker's scratch memory.
  Fragment allocate(const Box& box, const Dims& strides, DType type, int device);
};

/// Appends the steps to `body`.
void lower(const Pass& pass, const TaskOperands& operands, const Device& device, TaskBody& body);

}  // namespace weft::plan
