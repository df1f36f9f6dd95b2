// Invented machines, and problems placed on them.
#pragma once

#include "plan/planner.hpp"
#include "support/scenario.hpp"

namespace weft::test {

/// `gpus` devices like an H100 on NVLink, each with `memory` bytes.
plan::Machine invented_machine(int gpus, Index memory, int cpu_workers);

/// The user's arrays of one problem, each piece in a buffer of its own.
struct UserArrays {
  struct Buffer {
    Storage storage;
    Dims start;
  };

  explicit UserArrays(const plan::Machine& machine) : first_buffer(plan::first_user_buffer(machine)) {}

  /// One slab along `axis` for each of `devices`. With a `random`, the slabs are laid out awkwardly.
  plan::Field add(const Dims& shape, DType type, const std::vector<int>& devices, int axis = 0,
                  Random* random = nullptr);

  int first_buffer;
  std::vector<Buffer> buffers;
};

/// 1, 2 ... count.
std::vector<int> first_gpus(int count);

/// Throws if it does not fit.
plan::Blueprint plan_scenario(const Scenario& job, const plan::Field& in, const plan::Field& kernel,
                              const plan::Field& out, const plan::Machine& machine, bool on_all_devices = false);

}  // namespace weft::test
