#pragma once

#include "exec/context.hpp"
#include "weft/runtime.hpp"

namespace weft::detail {

struct RuntimeState {
  std::shared_ptr<exec::Context> context;
  bool dry = false;
  bool on_all_devices = false;

  [[nodiscard]] bool has_ranks() const { return context->ranks() != nullptr; }
  void require_alone(const std::string& job) const {
    if (has_ranks()) throw Error(ErrorCode::invalid_argument, job + " cannot be used across ranks");
  }
};

}  // namespace weft::detail
