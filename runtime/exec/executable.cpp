#include "exec/executable.hpp"

#include "cuda/device.hpp"
#include "host/memory.hpp"

namespace weft::exec {
namespace {

/// A plan that needs no more than this share of what is left has a workspace of its own, and so runs beside others.
constexpr Index kPrivateShare = 16;

}  // namespace

Executable::Executable(const std::shared_ptr<Context>& context, const Planner& planner, bool dry, int siblings) {
  const std::scoped_lock lock(context->planning);
  memory.context = context;
  const std::shared_ptr<Workspace> shared = siblings > 0 ? nullptr : context->shared_workspace.lock();
  plan::Machine machine = context->machine();
  // Ranks that share a GPU plan at the same time, and so all see the same free memory.
  const int gpu_users = context->ranks() != nullptr ? context->ranks()->gpu_users() : 1;
  for (int device = 0; device < machine.size(); ++device)
    machine.devices[device].memory = context->available(device, gpu_users) / std::max(siblings, 1);
  const auto fits = [&](const plan::Machine& with) { return fit(planner, with, shared.get(), dry); };
  if (!fits(machine)) plan::refuse(machine, fits);
  if (dry) return;

  bool is_small = true;
  for (int device = 0; device < machine.size(); ++device) {
    is_small = is_small && bytes[device] <= machine.devices[device].memory / kPrivateShare;
  }
  memory.workspace = is_small || !shared ? std::make_shared<Workspace>(context) : shared;
  if (!is_small && siblings == 0) context->shared_workspace = memory.workspace;
  allocate();
}

bool Executable::fit(const Planner& planner, const plan::Machine& machine, const Workspace* shared, bool dry) {
  const auto lent = [&](int device) { return shared == nullptr ? 0 : shared->size(device); };
  plan::Machine offered = machine;
  for (int device = 0; device < machine.size(); ++device) offered.devices[device].memory += lent(device);

  // cuFFT tells what it needs only once it has planned. If that is too much, the planner tries again with less.
  for (int attempt = 0; attempt < 8; ++attempt) {
    std::optional<plan::Blueprint> planned = planner(offered);
    if (!planned) break;
    blueprint = std::move(*planned);
    bytes.clear();
    for (int device = 0; device < machine.size(); ++device) bytes.push_back(blueprint.bytes_on(device));
    if (dry) return true;
    setup_.emplace(std::move(blueprint.setup), *memory.context, 0);
    program.emplace(std::move(blueprint.run), *memory.context, blueprint.seconds);
    bool fits = true;
    for (int device = 0; device < machine.size(); ++device) {
      const Index lasting = blueprint.kept[device] + setup_->held_bytes(device) + program->held_bytes(device);
      const Index growth = std::max<Index>(passing_bytes(device) - lent(device), 0);
      const Index excess = lasting + growth - std::max<Index>(machine.devices[device].memory, 0);
      if (excess > 0) {
        Index& limit = offered.devices[device].memory;
        limit = std::min(limit, bytes[device]);
        limit -= std::clamp(excess, limit / 16, limit / 2 + 1);
        fits = false;
      }
      bytes[device] = lasting + passing_bytes(device);
    }
    if (fits) return true;
  }
  return false;
}

Index Executable::passing_bytes(int device) const {
  return std::max(setup_->graph.needs[device].bytes(), program->graph.needs[device].bytes());
}

void Executable::allocate() {
  Context& context = *memory.context;
  const bool streams = setup_->streams_to_gpus || program->streams_to_gpus;
  bool gpus_check = false;
  const auto turn = memory.workspace->hold_turn();
  for (int device = 0; device < context.machine().size(); ++device) {
    memory.kept.push_back(context.allocate(device, blueprint.kept[device], streams));
    const bool has_arena = setup_->graph.needs[device].arena + program->graph.needs[device].arena > 0;
    const bool is_gpu = context.machine().devices[device].is_gpu();
    memory.workspace->grow(device, passing_bytes(device), streams && has_arena && !is_gpu);
    charges_.push_back(context.charge(device, setup_->held_bytes(device) + program->held_bytes(device)));
    gpus_check = gpus_check || (is_gpu && (setup_->checks_on(device) || program->checks_on(device)));
    if (is_gpu && program->streams_to_gpus && program->backends[device]) {
      context.engine().stager(context.machine().devices[device].gpu);
    }
  }
  memory.not_finite = gpus_check ? host::allocate_pinned(sizeof(int))
                                 : std::reinterpret_pointer_cast<std::byte>(std::make_shared<int>());
}

bool Executable::set_up(const std::vector<std::byte*>& arrays) {
  if (setup_->graph.ops.empty()) return true;
  Run run(arrays, *setup_, memory);
  run.complete();
  const auto turn = memory.workspace->hold_turn();
  memory.timeline.clear();
  return run.outcome();
}

}  // namespace weft::exec
