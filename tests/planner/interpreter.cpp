#include "planner/interpreter.hpp"

#include <catch2/catch_test_macros.hpp>

#include "cpu/backend.hpp"

namespace weft::test {
namespace {

using Bytes = std::vector<std::byte>;

/// All ones is a NaN in every floating type.
Bytes poisoned(Index size) { return Bytes(size, std::byte{0xff}); }  // NOLINT(modernize-return-braced-init-list)

}  // namespace

Interpreter::Interpreter(const plan::Blueprint& blueprint, const plan::Machine& machine, bool audits_fresh_memory)
    : blueprint_(blueprint) {
  for (int device = 0; device < machine.size(); ++device) {
    REQUIRE(blueprint.bytes_on(device) <= machine.devices[device].memory);
    add_buffer(blueprint.kept[device], device, false, true);
    add_buffer(std::max(blueprint.setup.needs[device].arena, blueprint.run.needs[device].arena), device,
               !audits_fresh_memory, true);
  }
  *add_buffer(1, plan::kHost, true, false) = std::byte{1};
}

std::byte* Interpreter::add_buffer(Index bytes, int device, bool initialised, bool writable) {
  auditor_.add_buffer(bytes, device, initialised, writable);
  return buffers_.emplace_back(poisoned(bytes)).data();
}

void Interpreter::run(Random& random) {
  for (const plan::Graph* graph : {&blueprint_.setup, &blueprint_.run}) {
    REQUIRE_NOTHROW(auditor_.audit(*graph));
    graph->for_each_range([&](std::size_t begin, std::size_t end, Round round) {
      run(*graph, begin, end, round, random);
      return true;
    });
  }
}

void Interpreter::run(const plan::Graph& graph, std::size_t begin, std::size_t end, Round round, Random& random) {
  std::vector<std::byte*> addresses(buffers_.size());
  std::ranges::transform(buffers_, addresses.begin(), [](Bytes& buffer) { return buffer.data(); });
  addresses[graph.rounds.buffer] += round.first * graph.rounds.member_bytes;
  // Each width of the fused kernel that this processor has, and FFTW alone.
  const auto backend = cpu::make_backend(std::min(32 * static_cast<int>(random.between(0, 2)), cpu::vector_bytes()));
  std::vector<bool> done(graph.ops.size());
  const auto run_op = [&](this const auto& self, std::size_t index) -> void {
    const plan::Op& op = graph.ops[index];
    if (index < begin || done[index]) return;
    for (const int earlier : op.after) self(earlier);
    const Routine routine = backend->prepare(op.steps);
    Bytes scratch = poisoned(graph.needs[op.device].scratch);
    Bytes work(backend->work_bytes() + 64);
    int not_finite = 0;
    routine({addresses, scratch.data(), work.data() + -reinterpret_cast<std::uintptr_t>(work.data()) % 64, &not_finite,
             nullptr, round});
    if (not_finite != 0) FAIL("a task met a NaN");
    done[index] = true;
  };
  for (std::size_t left = end - begin; left > 0; --left)
    run_op(random.between(static_cast<Index>(begin), static_cast<Index>(end) - 1));
  for (std::size_t index = begin; index < end; ++index) run_op(index);
}

}  // namespace weft::test
