#pragma once

#include "exec/context.hpp"
#include "weft/runtime.hpp"

namespace weft::detail {

struct RuntimeState {
  std::shared_ptr<exec::Context> context;
  bool dry = false;
  bool on_all_devices = false;
};

}  // namespace weft::detail
