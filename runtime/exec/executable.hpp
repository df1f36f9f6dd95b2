// Takes a problem from the planner to a program with its memory, inside the runtime's budgets.
#pragma once

#include "exec/run.hpp"
#include "plan/planner.hpp"

namespace weft::exec {

using Planner = std::function<std::optional<plan::Blueprint>(const plan::Machine&)>;

struct Executable {
  /// A dry one only plans: it has no program and no memory. With `siblings`, it takes that part of the memory, and
  /// a workspace of its own.
  Executable(const std::shared_ptr<Context>& context, const Planner& planner, bool dry, int siblings);

  /// Runs the graph that fills the kept buffers. Returns whether all was finite.
  bool set_up(const std::vector<std::byte*>& arrays);

  [[nodiscard]] const plan::Graph& graph() const { return program ? program->graph : blueprint.run; }

  plan::Blueprint blueprint;
  std::vector<Index> bytes;  ///< all that it needs, by device
  PlanMemory memory;
  std::optional<Program> program;

 private:
  /// Plans and prepares within the devices' memory, and returns whether that could be done. `shared` may lend its own.
  bool fit(const Planner& planner, const plan::Machine& machine, const Workspace* shared, bool dry);
  void allocate();
  [[nodiscard]] Index passing_bytes(int device) const;

  std::optional<Program> setup_;
  std::vector<std::shared_ptr<void>> charges_;
};

}  // namespace weft::exec
