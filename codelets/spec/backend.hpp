#pragma once

#include <functional>
#include <variant>
#include <vector>

#include "spec/call.hpp"
#include "spec/copy.hpp"
#include "spec/map.hpp"
#include "spec/mapped_sweep.hpp"
#include "spec/reduce.hpp"
#include "spec/sweep.hpp"

namespace weft {

/// A task runs its steps in order, on memory that its device can address.
using Step = std::variant<Sweep, Copy, Map, Reduce, Call, MappedSweep>;

/// A task's steps, ready to run. On a GPU it only enqueues them. It allocates nothing, and throws Error on failure.
using Routine = std::function<void(const Bindings&)>;

/// Turns steps into routines for one device, and owns the library plans and tables that they share.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The routine lives no longer than the back end.
  virtual Routine prepare(const std::vector<Step>& steps) = 0;

  /// The size of `Bindings::work` that the routines made so far need.
  [[nodiscard]] virtual Index work_bytes() const = 0;

  /// What their tables and library plans take of a GPU's memory.
  [[nodiscard]] virtual Index held_bytes() const { return 0; }
};

/// A routine that runs `parts` in order.
inline Routine in_sequence(std::vector<Routine> parts) {
  return [parts = std::move(parts)](const Bindings& bindings) {
    for (const Routine& part : parts) part(bindings);
  };
}

}  // namespace weft
