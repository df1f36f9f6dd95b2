#include "plan/task_cost.hpp"

#include <cmath>

#include "spec/cpu_method.hpp"
#include "spec/factors.hpp"
#include "spec/gpu_method.hpp"
#include "spec/on_chip_pair.hpp"

namespace weft::plan {
namespace {

constexpr double kLaunchSeconds = 4e-6;

/// The sizes of a sweep that its cost depends on.
struct Load {
  double points;        ///< complex, in all frames
  double point_bytes;   ///< of one
  double array_bytes;   ///< read from the input and written to the output
  double filter_bytes;  ///< distinct
  double transforms;    ///< of each line
  double rate;          ///< of one worker, in the sweep's precision

  Load(const Sweep& sweep, const Device& device) {
    const bool real = is_real(sweep.transform);
    const auto lines = static_cast<double>(line_count(sweep));
    // Tiles, and the parts of a split line, share one line of the array.
    double reading_lines = lines;
    double writing_lines = lines;
    double filter_lines = 1;
    for (int axis = 0; axis < sweep.batch_rank; ++axis) {
      const auto& [extent, step] = sweep.batch[axis];
      // A line that is broadcast comes from the cache.
      if (step.read != 0 || step.in == 0) reading_lines /= static_cast<double>(extent);
      if (step.write != 0) writing_lines /= static_cast<double>(extent);
      if (step.filter != 0) filter_lines *= static_cast<double>(extent);
    }
    const auto length = static_cast<double>(sweep.length);
    points = lines * length * (real ? 0.5 : 1);
    point_bytes = static_cast<double>(size_of(complex_type(sweep.precision)));
    array_bytes = reading_lines * static_cast<double>(sweep.load.held * width_of(sweep.in.type)) +
                  writing_lines * static_cast<double>(sweep.store.end * width_of(sweep.out.type));
    // A bank's lines and its filters come from the cache, at a few times the speed of the memory.
    if (sweep.filters_loads) array_bytes += points * point_bytes * 0.75;
    transforms = sweep.transform == Transform::convolve ? 2 : sweep.transform == Transform::none ? 0 : 1;
    filter_bytes = has_filter(sweep) ? filter_lines * length * point_bytes : 0;
    rate = sweep.precision == Precision::float32 ? device.single_rate : device.double_rate;
  }
};

/// The share of the memory's speed that pieces of `bytes` reach, where `half_speed` bytes reach half of it.
double efficiency(double bytes, double half_speed) { return bytes / (bytes + half_speed); }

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
  const Load load(sweep, device);
  const auto [length, points] = kOnChipLengths.at(launch.entry);
  const bool columns = loads_columns(sweep) || stores_columns(sweep);
  const double piece = load.point_bytes * (columns ? launch.lines : launch.threads_per_line);
  const double memory =
      (load.array_bytes + load.filter_bytes) / (device.bandwidth * std::min(1.0, 1.1 * efficiency(piece, 14)));

  int stages = 1;
  for (int done = points; done < length; ++stages) done *= next_radix(length, points, done);
  const double per_transform = 3.4 * std::log2(length) + 8 * (stages - 1);
  const double per_point = 20 + load.transforms * per_transform + (sweep.fold ? 12 : 0) + (sweep.unfold ? 12 : 0) +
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
      if (part->epilogue) cost.seconds += Load(part->sweep, device).array_bytes / 2 / device.bandwidth;
      const bool follows = part != parts.begin() && pair_up(part[-1], *part);
      cost.seconds +=
          on_chip_seconds(part->sweep, part->launch, device) * (follows ? kPairedShare : 1) + kLaunchSeconds;
    }
    return cost;
  }
  const Load load(sweep, device);
  const double frame_bytes = load.points * load.point_bytes;
  const double trip = 2 * frame_bytes / device.bandwidth;
  if (method.direct) {
    const auto calls = static_cast<double>(method.direct->loops.extent.product());
    TaskCost cost{
        (method.direct->sweep.scale == 1 ? 0 : trip) + (method.direct->copy_first ? trip : 0) + calls * kLaunchSeconds,
        0};
    for (const IoAxis& axis : method.direct->axes) {
      cost.seconds += 1.12 * trip * cufft_trips(axis.extent, axis.out != 1) + kLaunchSeconds;
      cost.work_bytes = std::max(cost.work_bytes, cufft_work(axis.extent, frame_bytes / calls));
    }
    return cost;
  }
  const double trips =
      3 + load.transforms * cufft_trips(sweep.length, loads_columns(sweep)) + (load.filter_bytes > 0 ? 1.5 : 0);
  const double line_bytes = frame_bytes / static_cast<double>(line_count(sweep));
  const double chunk = std::min(frame_bytes, std::max(static_cast<double>(kGatheredBytes), line_bytes));
  return {trips * trip + 4 * kLaunchSeconds, 2 * static_cast<Index>(chunk) + cufft_work(sweep.length, chunk)};
}

/// The sizes of a step other than a sweep that its cost depends on.
struct ElementLoad {
  double bytes = 0;
  double instructions = 0;  ///< of a core
};

double distinct_bytes(const Walk& walk, const Loops& loops) {
  auto bytes = static_cast<double>(size_of(walk.at.type));
  for (int loop = 0; loop < loops.rank; ++loop)
    bytes *= walk.step[loop] == 0 ? 1 : static_cast<double>(loops.extent[loop]);
  return bytes;
}

ElementLoad load_of(const Step& step) {
  if (const auto* copy = std::get_if<Copy>(&step)) {
    const auto bytes = static_cast<double>(copy->shape.bytes());
    return {2 * bytes, has_dense_rows(copy->shape) ? 0 : 15 * bytes / static_cast<double>(copy->shape.width)};
  }
  if (const auto* call = std::get_if<Call>(&step)) {
    const auto count = static_cast<double>(call->box.extent.product());
    return {count * static_cast<double>(size_of(call->in.type) + size_of(call->out.type)), 20 * count};
  }
  if (const auto* reduce = std::get_if<Reduce>(&step)) {
    const auto turns = static_cast<double>(row_count(reduce->loops) * reduce->loops.extent[0]);
    const double samples = turns * static_cast<double>(reduce->what.run);
    const double summaries = reduce->what.slides ? 6 * samples : (reduce->what.accumulates ? 4 : 1) * turns;
    return {samples * static_cast<double>(size_of(reduce->line.at.type)) + 16 * summaries,
            25 * samples + 30 * summaries};
  }
  const auto& map = std::get<Map>(step);
  const auto count = static_cast<double>(row_count(map.loops) * map.loops.extent[0]);
  ElementLoad load{
      count * static_cast<double>(size_of(map.out.at.type) + (map.term_count > 0 ? size_of(map.line.at.type) : 0)),
      count * (4 + 3 * map.step_count + 15 * map.term_count + 1500 / static_cast<double>(map.loops.extent[0]))};
  for (const PointStep& one : std::span(map.steps, map.step_count)) {
    if (one.uses == PointStep::Uses::array || one.uses == PointStep::Uses::output)
      load.bytes += distinct_bytes(one.walk, map.loops);
  }
  return load;
}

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

/// How many times its own bytes a core moves of an array whose nearest elements are `gap` bytes apart.
double cache_line_waste(Index gap, Index width) {
  return static_cast<double>(std::clamp<Index>(gap, width, 64)) / static_cast<double>(width);
}

double cache_line_waste(const Sweep& sweep) {
  const auto of_side = [&](const Operand& operand, Index stride, Index LineOrigin::* side) {
    Index least = std::abs(stride);
    for (const BatchAxis& axis : std::span(sweep.batch, sweep.batch_rank)) {
      if (axis.step.*side != 0) least = std::min(least, std::abs(axis.step.*side));
    }
    return cache_line_waste(least * width_of(operand.type), width_of(operand.type));
  };
  return (of_side(sweep.in, sweep.load.stride, &LineOrigin::in) +
          of_side(sweep.out, sweep.store.stride, &LineOrigin::out)) /
         2;
}

double cache_line_waste(const CopyShape& shape) {
  const auto of_side = [&](const Dims& strides) {
    Index least = 64;
    for (const Index stride : strides) least = std::min(least, std::abs(stride));
    return cache_line_waste(least, shape.width);
  };
  return (of_side(shape.from) + of_side(shape.to)) / 2;
}

TaskCost cpu_cost(const TaskBody& body, const Device& device, int busy_workers) {
  const double bandwidth = std::min(device.worker_bandwidth, device.bandwidth / busy_workers);
  TaskCost total;
  double streamed = 0;
  for (const Step& step : body.steps) {
    const auto* mapped = std::get_if<MappedSweep>(&step);
    const auto* sweep = mapped != nullptr ? &mapped->sweep : std::get_if<Sweep>(&step);
    if (sweep == nullptr) {
      const auto [bytes, instructions] = load_of(step);
      total.seconds += instructions / device.single_rate;
      if (const auto* copy = std::get_if<Copy>(&step)) {
        streamed += bytes * cache_line_waste(copy->shape);
      } else {
        streamed += bytes * (streamed > 0 ? efficiency(bytes / 2, static_cast<double>(device.cache)) : 1);
      }
      continue;
    }
    const Load load(*sweep, device);
    const bool columns = loads_columns(*sweep) || stores_columns(*sweep);
    const CpuMethod method = choose_cpu_method(*sweep, device.vector_bytes);
    total.seconds += load.points * method.instructions / load.rate;

    // The task's input and output cross the memory bus once. Between its sweeps they do so again unless they are
    // cached.
    const double array_bytes = load.array_bytes * cache_line_waste(*sweep);
    const double footprint = array_bytes / 2 + load.filter_bytes;
    const double missed = efficiency(footprint, static_cast<double>(device.cache));
    const double piece = load.point_bytes * static_cast<double>(columns ? sweep->batch[0].extent : sweep->length);
    const double moved = (streamed == 0 ? array_bytes : missed * array_bytes) + missed * load.filter_bytes;
    streamed += moved * (columns ? 1.5 : 1) / efficiency(piece, 256);
    total.work_bytes = std::max(total.work_bytes, method.work_bytes);
  }
  total.seconds += streamed / bandwidth;
  return total;
}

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
  return {kLatency + bytes / (writes ? link.up : link.down), kLatency + bytes / link.both};
}

/// What DMA reaches of a link's rate. It moves rows shorter than 8 KiB by a slower method, and pays for each row that
/// lies in another page of the host's.
double dma_share(const CopyShape& shape, bool to_host) {
  const double run = run_bytes(shape);
  const int rows = shape.extent.size() - 2;
  const bool far_apart = rows >= 0 && std::abs((to_host ? shape.to : shape.from)[rows]) >= (1 << 20);
  if (run < (8 << 10) && rows >= 0) return 0.7 * efficiency(run, far_apart ? 1000 : 250);
  return efficiency(run, far_apart ? 2500 : 400);
}

}  // namespace

TransferCost transfer_cost(const CopyShape& shape, const Machine& machine, int from, int to, bool pinned) {
  if (from == machine.disk || to == machine.disk)
    return disk_cost(shape, machine.devices[machine.disk].pinned, to == machine.disk);
  constexpr double kLatency = 15e-6;
  const Device& far = machine.devices[to == kHost ? from : to];
  const bool peers = from != kHost && to != kHost;
  const bool staged = !peers && (!pinned || needs_staging(shape, to == kHost));
  const Link link = peers ? far.peer : staged ? far.pageable : far.pinned;
  const double share =
      peers || staged || !far.is_gpu() ? efficiency(run_bytes(shape), 200) : dma_share(shape, to == kHost);
  const auto bytes = static_cast<double>(shape.bytes());
  const double alone = bytes / ((to == kHost ? link.down : link.up) * share);
  // The same threads stage both directions, so short runs slow those as much. DMA has an engine for each.
  return {kLatency + alone, kLatency + std::max(alone, bytes / (link.both * (staged ? share : 1)))};
}

double seconds_together(const TransferCost& a, const TransferCost& b) {
  if (a.contended < b.contended) return seconds_together(b, a);
  return a.contended == 0 ? 0 : b.contended + a.alone * (1 - b.contended / a.contended);
}

TaskCost cost_of(const TaskBody& body, const Device& device, int busy_workers) {
  return device.is_gpu() ? gpu_cost(body, device) : cpu_cost(body, device, busy_workers);
}

}  // namespace weft::plan
