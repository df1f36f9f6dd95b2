#include <cmath>

#include "plan/step_load.hpp"
#include "plan/task_cost.hpp"
#include "spec/factors.hpp"
#include "spec/gathering.hpp"
#include "spec/gpu_method.hpp"
#include "spec/on_chip_pair.hpp"

namespace weft::plan {
namespace {

constexpr double kLaunchSeconds = 4e-6;

/// Trips through GPU memory that cuFFT takes for one axis.
double cufft_trips(Index length, bool strided) {
  const double trips = length <= (strided ? 2048 : 16384) ? 1 : length <= (1 << 21) ? 1.9 : 3.3;
  return length < 128 || is_smooth(length) ? trips : (length < 1 << 15 ? 3 : 8) * trips;
}

Index cufft_work(Index length, double bytes) {
  if (length <= 2048) return 0;
  return static_cast<Index>(is_smooth(length) ? bytes : 8 * bytes);
}

double on_chip_seconds(const Sweep& sweep, const OnChipLaunch& launch, const Device& device) {
  const SweepLoad load(sweep, device);
  const auto [length, points] = kOnChipLengths.at(launch.entry);
  const bool columns = loads_columns(sweep) || stores_columns(sweep);
  const double piece = load.point_bytes * (columns ? launch.lines : launch.threads_per_line);
  const double memory =
      (load.array_bytes + load.filter_bytes) / (device.bandwidth * std::min(1.0, 1.1 * efficiency(piece, 14)));

  int stages = 1;
  for (int done = points; done < length; ++stages) done *= next_radix(length, points, done);
  const double per_transform = 3.4 * std::log2(length) + 8 * (stages - 1);
  const double per_point = 20 + transforms_of(sweep) * per_transform + (sweep.fold ? 12 : 0) + (sweep.unfold ? 12 : 0) +
                           (sweep.twiddle.exponent == Twiddle::Exponent::none ? 0 : 30) +
                           (load.filter_bytes > 0 ? 10 : 0);
  const double compute = load.points * per_point / (0.9 * load.rate);

  if (suits_plain_kernel(sweep)) return std::max(memory, compute);
  // Loading overlaps computing only between different blocks of one multiprocessor.
  const int blocks = on_chip_thread_limit(points, sweep.precision) / (launch.lines * launch.threads_per_line);
  return std::max(memory, compute) + std::min(memory, compute) * 0.8 / blocks;
}

double tile_seconds(const OnChipTiles& tiles, const Device& device) {
  constexpr double kInstructionsPerPoint = 240;
  const double points =
      static_cast<double>(line_count(tiles.rows) * line_count(tiles.columns)) * kTileLength * kTileLength;
  // Shared memory sets the pace, unless the GPU is slow in the precision.
  const double rate = tiles.rows.precision == Precision::float32 ? device.single_rate : device.double_rate;
  const double bytes = 2 * points * static_cast<double>(size_of(complex_type(tiles.rows.precision)));
  return std::max(points * kInstructionsPerPoint / rate, bytes / device.bandwidth);
}

TaskCost gpu_sweep_cost(const Sweep& sweep, const GpuMethod& method, const Device& device) {
  if (method.tiles) return {tile_seconds(*method.tiles, device), 0};
  if (method.prefers_on_chip()) {
    constexpr double kPairedShare = 0.45;
    const std::vector<OnChipPart>& parts = method.on_chip->parts;
    TaskCost cost{-kLaunchSeconds, method.on_chip->work_bytes};
    for (auto part = parts.begin(); part != parts.end(); ++part) {
      if (part->epilogue) cost.seconds += SweepLoad(part->sweep, device).array_bytes / 2 / device.bandwidth;
      const bool follows = part != parts.begin() && pair_up(part[-1], *part);
      cost.seconds +=
          on_chip_seconds(part->sweep, part->launch, device) * (follows ? kPairedShare : 1) + kLaunchSeconds;
    }
    return cost;
  }
  const SweepLoad load(sweep, device);
  const double frame_bytes = load.points * load.point_bytes;
  const double trip = 2 * frame_bytes / device.bandwidth;
  if (method.direct) {
    const auto calls = static_cast<double>(method.direct->loops.extent.product());
    TaskCost cost{(method.direct->sweep.scale != 1 || method.direct->copy_first ? trip : 0) + calls * kLaunchSeconds,
                  0};
    for (const IoAxis& axis : method.direct->axes) {
      cost.seconds += 1.12 * trip * cufft_trips(axis.extent, axis.out != 1) + kLaunchSeconds;
      cost.work_bytes = std::max(cost.work_bytes, cufft_work(axis.extent, frame_bytes / calls));
    }
    return cost;
  }
  const Gathering gathering = gathering_of(merge_batch(sweep));
  const double moves = !is_plain(sweep) ? 3 : gathering.in_distance + gathering.out_distance > 0 ? 1.2 : 2.4;
  const double trips = moves + transforms_of(sweep) * cufft_trips(sweep.length, gathering.interleaved) +
                       (load.filter_bytes > 0 ? 1.5 : 0);
  const double chunk = static_cast<double>(gathering.lines * gathering.pitch) * load.point_bytes;
  return {trips * trip + 4 * kLaunchSeconds, 2 * static_cast<Index>(chunk) + cufft_work(sweep.length, chunk)};
}

}  // namespace

TaskCost gpu_cost(const TaskBody& body, const Device& device) {
  // The host learns a little late that the task has ended.
  TaskCost total{2 * kLaunchSeconds, 0};
  for (std::span<const Step> rest = body.steps; !rest.empty();) {
    const GpuMethod method = choose_gpu_method(rest, device.shared_memory);
    const auto* sweep = std::get_if<Sweep>(&rest.front());
    const TaskCost cost = sweep != nullptr ? gpu_sweep_cost(*sweep, method, device)
                                           : TaskCost{1.2 * load_of(rest.front()).bytes / device.bandwidth, 0};
    total.seconds += cost.seconds + kLaunchSeconds;
    total.work_bytes = std::max(total.work_bytes, cost.work_bytes);
    rest = rest.subspan(method.steps);
  }
  return total;
}

}  // namespace weft::plan
