// A runtime's devices and arrays.
#include <numeric>
#include <set>

#include "api/arguments.hpp"
#include "api/copying.hpp"
#include "api/meanings.hpp"
#include "api/runtime_state.hpp"
#include "cpu/backend.hpp"
#include "cuda/device.hpp"

namespace weft {
namespace {

using detail::reject;

std::vector<int> chosen_gpus(const RuntimeOptions& options) {
  if (options.gpus && options.gpus->empty()) return {};
  const int count = cuda::gpu_count();
  std::vector<int> all(count);
  std::ranges::iota(all, 0);
  std::set<int> seen;
  for (const int gpu : options.gpus.value_or(all)) {
    if (gpu < 0 || gpu >= count) {
      throw Error(ErrorCode::no_device, "GPU " + std::to_string(gpu) + " was asked for, but " +
                                            (count == 0 ? "there is none (" + cuda::versions() + ")"
                                                        : "they are numbered 0 to " + std::to_string(count - 1)));
    }
    if (!seen.insert(gpu).second) reject("GPU " + std::to_string(gpu) + " is named twice");
  }
  return options.gpus.value_or(all);
}

plan::Machine imagined(const MachineModel& model) {
  if (model.gpus < 1 || model.gpus > 64 || model.memory <= 0 || model.shared_memory < 0 || !(model.peer_link >= 0) ||
      !(std::min({model.memory_bandwidth, model.single_flops, model.double_flops, model.host_link}) > 0)) {
    reject("a machine model needs 1 to 64 GPUs, and a positive memory, bandwidth, flop rates and host link");
  }
  plan::Machine machine;
  machine.devices.push_back({.name = "cpu", .workers = 0, .memory = Index{1} << 50});
  for (int gpu = 0; gpu < model.gpus; ++gpu) {
    const cuda::GpuFacts facts{"",
                               "",
                               model.memory,
                               model.shared_memory,
                               model.memory_bandwidth,
                               model.single_flops / 2,
                               model.double_flops / 2};
    const double peer = model.peer_link > 0 ? model.peer_link : model.host_link / 2;
    // Data sheets leave out that the host's memory slows a link that carries both directions, and that staging does.
    const auto host_link = [](double rate) { return plan::Link{rate, rate, 0.75 * rate}; };
    machine.devices.push_back(topology::describe_gpu(
        gpu, facts, {host_link(model.host_link), host_link(0.7 * model.host_link)}, {peer, peer, peer}));
  }
  return machine;
}

}  // namespace

Runtime::Runtime(const RuntimeOptions& options) : Runtime(options, nullptr) {}

Runtime::Runtime(const RuntimeOptions& options, std::shared_ptr<Ranks> ranks)
    : state_(std::make_shared<detail::RuntimeState>()) {
  exec::Engine::check_process();
  if (options.gpu_memory < 0 || options.host_memory < 0) reject("a memory budget cannot be negative");
  if (options.cpus.value_or(0) < 0) reject("the number of CPU workers cannot be negative");
  const exec::Limits limits{options.gpu_memory, options.host_memory, options.fused_kernels, options.scratch_folder};
  state_->dry = options.dry_run || options.model;
  state_->on_all_devices = options.sharing == Sharing::even;
  if (ranks && (options.model || options.cpus == 0)) reject("a rank needs a real machine, and at least one CPU worker");
  if (options.model) {
    state_->context = std::make_shared<exec::Context>(imagined(*options.model), limits);
    return;
  }
  const std::vector<int> gpus = chosen_gpus(options);
  if (gpus.empty() && options.cpus == 0)
    throw Error(ErrorCode::no_device, "with no GPU and no CPU worker, nothing can run");
  state_->context = std::make_shared<exec::Context>(gpus, options.cpus.value_or(-1), limits, std::move(ranks));
}

namespace {

Array allocate_pieces(const Dims& shape, DType type, const std::vector<std::pair<Box, int>>& boxes,
                      const detail::RuntimeState& state) {
  exec::Engine::check_process();
  exec::Context& context = *state.context;
  const std::scoped_lock lock(context.planning);
  const auto owners = std::make_shared<std::vector<std::shared_ptr<void>>>();
  std::vector<Piece> pieces;
  for (const auto& [box, device] : boxes) {
    const Index bytes = bytes_of(box.extent, type);
    const plan::Device& holder = context.machine().devices[device];
    if (device != plan::kHost && bytes > context.available(device)) {
      throw Error(holder.has_budget ? ErrorCode::budget_too_small : ErrorCode::out_of_memory,
                  "the array needs " + std::to_string(bytes) + " bytes on " + holder.name + ", but only " +
                      std::to_string(context.available(device)) + " are available");
    }
    owners->push_back(state.dry ? context.charge(device, bytes) : context.allocate(device, bytes, false));
    pieces.push_back(
        {box.start, View(owners->back().get(), type, box.extent, {}, detail::location_of(device, context))});
  }
  return {{shape, pieces}, owners};
}

}  // namespace

Array Runtime::make_array(const Dims& shape, DType type, Location location) const {
  detail::check_shape(shape, "array");
  if (location == Location::file()) reject("an array in a file is made by ArrayFile::create");
  if (location == Location::host() && !state_->dry) return {shape, type};
  return allocate_pieces(shape, type, {{whole(shape), detail::device_at(location, *state_->context)}}, *state_);
}

Array Runtime::make_spread_array(const Dims& shape, DType type, int axis) const {
  detail::check_shape(shape, "array");
  const Index cut = detail::resolve_axes({axis}, shape.size()).back();
  const int holders = state_->context->machine().memories() - 1;
  if (holders == 0) return make_array(shape, type, Location::host());
  std::vector<std::pair<Box, int>> boxes;
  Box slab = whole(shape);
  for (int holder = 0; holder < holders; ++holder, slab.start[cut] += slab.extent[cut]) {
    slab.extent[cut] = shape[cut] / holders + (holder < shape[cut] % holders ? 1 : 0);
    if (slab.extent[cut] > 0) boxes.emplace_back(slab, holder + 1);
  }
  return allocate_pieces(shape, type, boxes, *state_);
}

void Runtime::copy(const Input& from, const Output& to) const {
  if (state_->dry) reject("a dry run cannot copy");
  for (const Input& array : {from, Input(to)}) {
    detail::check_layout(array, "array");
    for (const auto& piece : array.pieces) detail::device_at(piece.view.location, *state_->context);
    detail::check_addresses(array, "array", *state_->context);
  }
  if (from.shape != to.shape || from.type() != to.type()) reject("a copy needs arrays of the same shape and type");
  detail::copy_overlap(from, to, *state_->context);
}

SystemInfo Runtime::info() const {
  const exec::Context& context = *state_->context;
  SystemInfo info;
  info.versions = std::string("Weft ") + version() + ", " + exec::StarpuSession::version() + ", " +
                  cpu::fftw_version() + ", " + cuda::versions();
  if (context.is_real()) {
    const topology::Host& host = context.engine().host();
    info.packages = host.packages;
    info.numa_nodes = host.numa_nodes;
    info.cores = static_cast<int>(host.cores.size());
    info.staging_threads = context.has_gpus() ? context.engine().staging_threads() : 0;
  }
  for (int index = 0; index < context.machine().memories(); ++index) {
    const plan::Device& device = context.machine().devices[index];
    const plan::Link link = index == plan::kHost ? plan::Link{} : device.pinned;
    DeviceInfo entry{device.name,
                     "model",
                     detail::location_of(index, context),
                     device.workers,
                     device.memory,
                     context.available(index),
                     context.held(index),
                     0,
                     link.up,
                     link.down};
    if (context.is_real() && device.is_gpu()) {
      const cuda::GpuFacts facts = cuda::facts_of(device.gpu);
      entry.model = facts.name;
      entry.numa_node = topology::numa_node_of(facts.pci_address);
    } else if (context.is_real()) {
      entry.model = context.engine().host().processor;
      entry.numa_node = entry.location.number;
    }
    info.devices.push_back(entry);
  }
  return info;
}

int gpu_count() { return cuda::gpu_count(); }
const char* version() { return WEFT_VERSION; }

}  // namespace weft
