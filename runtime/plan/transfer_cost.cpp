#include "plan/transfer_cost.hpp"

#include <cmath>

#include "plan/step_load.hpp"
#include "spec/box.hpp"

namespace weft::plan {
namespace {

double run_bytes(const CopyShape& shape) {
  return static_cast<double>(shape.width * (has_dense_rows(shape) ? shape.extent.back() : 16));
}

/// Each contiguous run is a system call, and touches whole pages.
TransferCost disk_cost(const CopyShape& shape, const Link& link, bool writes) {
  constexpr double kLatency = 100e-6;
  constexpr double kHalfSpeedRun = 16 << 10;
  const Dims& strides = writes ? shape.to : shape.from;
  Index run = shape.width;
  Dims order = memory_order(shape.extent, strides);
  std::ranges::reverse(order);
  for (const Index axis : order) run *= std::abs(strides[axis]) == run ? shape.extent[axis] : 1;
  const double bytes = static_cast<double>(shape.bytes()) / efficiency(static_cast<double>(run), kHalfSpeedRun);
  return {kLatency + bytes / (writes ? link.up : link.down), kLatency + bytes / link.both, INFINITY};
}

/// Whether each row lies in another page of the host's.
bool has_distant_rows(const CopyShape& shape, bool to_host) {
  const int rows = shape.extent.size() - 2;
  return rows >= 0 && std::abs((to_host ? shape.to : shape.from)[rows]) >= (1 << 20);
}

bool has_short_rows(const CopyShape& shape) { return run_bytes(shape) < (8 << 10) && shape.extent.size() > 1; }

/// What DMA reaches of a link's rate. It moves short rows by a slower method, and pays for distant ones.
double dma_share(const CopyShape& shape, bool to_host) {
  const double run = run_bytes(shape);
  const bool far_apart = has_distant_rows(shape, to_host);
  if (has_short_rows(shape)) return 0.36 * efficiency(run, far_apart ? 1000 : 250);
  return efficiency(run, far_apart ? 2500 : 400);
}

/// What the staging threads reach of their rate. They cut a box of less than 32 MiB into smaller chunks.
double staged_share(const CopyShape& shape) {
  return std::clamp(0.6 + 0.4 * static_cast<double>(shape.bytes()) / (32 << 20), 0.8, 1.0) *
         efficiency(run_bytes(shape), 200);
}

TransferCost memory_cost(const CopyShape& shape, const Machine& machine, int from, int to, bool staged) {
  constexpr double kLatency = 15e-6;
  const Device& far = machine.devices[to == kHost ? from : to];
  const bool peers = from != kHost && to != kHost;
  const Link link = peers ? far.peer : staged ? far.pageable : far.pinned;
  const double share = peers || !far.is_gpu() ? efficiency(run_bytes(shape), 200)
                       : staged               ? staged_share(shape)
                                              : dma_share(shape, to == kHost);
  const auto bytes = static_cast<double>(shape.bytes());
  const double alone = bytes / ((to == kHost ? link.down : link.up) * share);
  constexpr double kCallSeconds = 10e-6;
  // CUDA copies pageable memory through buffers of its own, on the one thread.
  constexpr double kDriverRate = 10e9;
  const double serial = peers || !far.is_gpu() ? INFINITY
                        : !staged              ? alone
                        : is_short_run(shape)  ? bytes / kDriverRate
                                               : INFINITY;
  // Beside an upload, DMA pays more for each distant row that it writes. That shows on a bus that is fast both ways.
  const bool is_hindered = to == kHost && far.is_gpu() && !staged && has_distant_rows(shape, true);
  const double hindered = alone * (is_hindered ? 1 + std::min(0.25, 37e3 / run_bytes(shape)) : 1);
  // The same threads stage both directions, so short runs slow those as much. DMA has an engine for each.
  return {kLatency + alone, kLatency + std::max(hindered, bytes / (link.both * (staged ? share : 1))),
          kCallSeconds + serial};
}

}  // namespace

TransferCost transfer_cost(const CopyShape& shape, const Machine& machine, int from, int to, bool pinned) {
  if (from == machine.disk || to == machine.disk)
    return disk_cost(shape, machine.devices[machine.disk].pinned, to == machine.disk);
  if (from != kHost && to != kHost) return memory_cost(shape, machine, from, to, false);
  if (!pinned || needs_staging(shape, to == kHost)) return memory_cost(shape, machine, from, to, true);
  const TransferCost direct = memory_cost(shape, machine, from, to, false);
  // A smaller box would not keep the staging threads busy.
  constexpr Index kLeastPacked = 4 << 20;
  if (!machine.devices[to == kHost ? from : to].is_gpu() || !has_short_rows(shape) || shape.bytes() < kLeastPacked)
    return direct;
  TransferCost packed = memory_cost(shape, machine, from, to, true);
  packed.prefers_staging = true;
  return packed.contended < direct.contended ? packed : direct;
}

double seconds_together(const TransferCost& a, const TransferCost& b) {
  if (a.contended < b.contended) return seconds_together(b, a);
  return a.contended == 0 ? 0 : b.contended + a.alone * (1 - b.contended / a.contended);
}

}  // namespace weft::plan
