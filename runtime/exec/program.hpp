// A task graph made ready to run.
#pragma once

#include "exec/context.hpp"
#include "plan/graph.hpp"

namespace weft::exec {

struct Program {
  /// Makes the library plans and tables. A run that is to take `seconds` may repay measuring the candidates.
  Program(plan::Graph planned, const Context& context, double seconds);

  plan::Graph graph;                               ///< with the work areas that the back ends really need
  std::vector<std::unique_ptr<Backend>> backends;  ///< by device; null where there is no task
  std::vector<Routine> routines;                   ///< by op
  bool streams_to_gpus = false;                    ///< some transfer has one end on the host and one on a GPU
  double work_seconds;                             ///< the graph's
  /// Of a serial program with transfers. On the default stream, host arrays would wait for the caller's GPU work.
  std::shared_ptr<void> stream;

  /// Whether a task there looks for values that are not finite.
  [[nodiscard]] bool checks_on(int device) const;
  [[nodiscard]] Index held_bytes(int device) const { return backends[device] ? backends[device]->held_bytes() : 0; }
};

}  // namespace weft::exec
