// Audits a blueprint's graphs, then runs them by the CPU codelets in a random order.
#pragma once

#include "plan/planner.hpp"
#include "planner/auditor.hpp"
#include "support/scenario.hpp"

namespace weft::test {

class Interpreter {
 public:
  /// Makes the plan's own buffers, which must fit the machine. `audits_fresh_memory` forbids reading what no op wrote.
  Interpreter(const plan::Blueprint& blueprint, const plan::Machine& machine, bool audits_fresh_memory = true);

  /// The user's buffers are added in the order of their numbers. They start full of NaNs.
  std::byte* add_buffer(Index bytes, int device, bool initialised, bool writable);
  void run(Random& random);

  [[nodiscard]] std::byte* buffer(int number) { return buffers_.at(number).data(); }
  [[nodiscard]] const Auditor& auditor() const { return auditor_; }

 private:
  void run(const plan::Graph& graph, std::size_t begin, std::size_t end, Round round, Random& random);

  const plan::Blueprint& blueprint_;
  Auditor auditor_;
  std::vector<std::vector<std::byte>> buffers_;
};

}  // namespace weft::test
