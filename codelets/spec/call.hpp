// A step that the user wrote, on one box.
#pragma once

#include <functional>
#include <memory>

#include "spec/operand.hpp"

namespace weft {

struct Call;

/// Either may be empty. The planner then keeps off those devices.
struct UserFunctions {
  std::function<void(const Call&, const Bindings&)> cpu;
  std::function<void(const Call&, const Bindings&)> gpu;
};

/// `in` and `out` do not overlap.
struct Call {
  std::shared_ptr<const UserFunctions> functions;
  Box box;
  Operand in;
  Dims in_strides;
  Operand out;
  Dims out_strides;
};

}  // namespace weft
