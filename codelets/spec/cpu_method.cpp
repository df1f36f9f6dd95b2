#include "spec/cpu_method.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "spec/box.hpp"
#include "spec/bundle.hpp"
#include "spec/factors.hpp"

namespace weft {
namespace {

constexpr Index kMostLaneBytes = 16 << 20;
constexpr Index kStackedBytes = 128;
constexpr double kCacheBytes = 1 << 20;

/// Empty if a factor is too large. The primes come last, where they need the fewest twiddles.
std::vector<int> radices_of(Index length) {
  std::vector<int> radices;
  for (const int radix : {10, 8, 6, 5, 4, 3, 2}) {
    for (; length % radix == 0 && (radix != 8 || length % 32 != 16 || length % 3 == 0); length /= radix)
      radices.push_back(radix);
  }
  for (int radix = 7; radix <= LaneStages::kLargestRadix && length > 1; radix += 2) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return length == 1 ? radices : std::vector<int>{};
}

double instructions_of(const std::vector<int>& radices) {
  double sum = 0;
  for (const int radix : radices) sum += LaneStages::is_unrolled(radix) ? 1.1 * std::log2(radix) : 3 + 0.3 * radix;
  return sum;
}

CpuMethod by_fftw(const Sweep& sweep) {
  const auto length = static_cast<double>(sweep.length);
  const double line_bytes = length * static_cast<double>(size_of(complex_type(sweep.precision)));
  const bool columns = loads_columns(sweep) || stores_columns(sweep);
  // Columns are moved a row at a time.
  const auto row = static_cast<double>(sweep.batch[0].extent);
  const Index odd = sweep.length / (sweep.length & -sweep.length);
  // FFTW is slow on large prime factors, and slower still in a real transform of odd length.
  const double awkward = has_factors_up_to(odd, 13) ? 2.5 : is_real(sweep.transform) && odd == sweep.length ? 20 : 7;
  const double factors = odd == 1 ? 1 : odd <= 5 ? 1.15 : is_smooth(odd) ? 1.5 : awkward;
  const double spill = line_bytes > kCacheBytes ? 4 : 1 + 0.2 * std::log2(1 + line_bytes / 16384);
  return {sweep, 0, 2 * bundle_layout(sweep).buffer_bytes,
          transforms_of(sweep) * 3.4 * std::log2(length + 1) * factors * spill +
              (columns ? 24 + 150 / length + 100 / row : 12 + 1200 / length) + (sweep.fold || sweep.unfold ? 8 : 0) +
              (has_filter(sweep) ? 8 : 0) + (sweep.twiddle.exponent == Twiddle::Exponent::none ? 0 : 16)};
}

bool suits_lanes(const Sweep& sweep) {
  const bool conjugates_lines_alike =
      sweep.conjugate_loads_from == kNever || sweep.conjugate_loads_from == 0 || sweep.batch[0].step.read == 0;
  return sweep.transform != Transform::none && sweep.length >= 2 && sweep.length <= kMostLaneBytes / 64 &&
         sweep.in.type == frame_type_in(sweep) && sweep.out.type == frame_type_out(sweep) &&
         sweep.twiddle.exponent != Twiddle::Exponent::square && conjugates_lines_alike;
}

Index lanes_of(const Sweep& sweep, int bytes) { return bytes / width_of(real_type(sweep.precision)); }

/// Whether the lines along a batch axis differ only in where they and their filters lie.
bool has_like_lines(const BatchAxis& axis) {
  return axis.step.read == 0 && axis.step.write == 0 && axis.step.column == 0;
}

/// Whether every sample of every frame lies in the input.
bool loads_whole_frames(const Sweep& sweep) {
  const auto is_tiled = [](const BatchAxis& axis) { return axis.step.read != 0; };
  return sweep.origin.read == 0 && sweep.load.first == 0 &&
         std::min(sweep.load.held, sweep.load.end) >= samples_in(sweep) &&
         std::ranges::none_of(std::span(sweep.batch, sweep.batch_rank), is_tiled);
}

CpuMethod in_lanes(const Sweep& sweep, const LaneStages& stages, int bytes, Index groups = 1, Index depth = 1) {
  const auto& [lines, step] = sweep.batch[0];
  const Index lanes = lanes_of(sweep, bytes);
  const Index work_bytes = lane_registers(sweep, stages) * bytes;
  const double spill = 1 + 0.25 * std::log2(1 + static_cast<double>(work_bytes) / 65536);
  const auto moving = [&](Index stride, Index line_step, Index position_step, Index samples) {
    if (line_step == 1 && position_step == 0) return groups == 1 ? 3 : 3 + 0.5 * static_cast<double>(groups);
    if (groups > 1) return 10.0;
    // Neighbouring samples that lie far apart each cost a cache line, and so do neighbouring lines.
    const bool is_far = std::min(std::abs(stride), std::abs(line_step + position_step * stride)) >= lanes;
    return stride == 1 ? 4 + static_cast<double>(lanes) / static_cast<double>(samples) : is_far ? 30 : 10;
  };
  const double storing = depth > 1 ? 8 + 2 * static_cast<double>(lanes) / static_cast<double>(depth)
                                   : moving(sweep.store.stride, step.out, step.write, samples_out(sweep));
  const double steps =
      moving(sweep.load.stride, step.in, step.read, samples_in(sweep)) + storing + (sweep.fold ? 2 : 0) +
      (sweep.unfold ? 2 : 0) + (sweep.is_mapped ? 4 : 0) + (has_filter(sweep) || is_real(sweep.transform) ? 3 : 0) +
      (sweep.twiddle.exponent == Twiddle::Exponent::none ? 0 : 8) + 100 / static_cast<double>(sweep.length);
  const double transforms =
      is_real(sweep.transform) && sweep.length % 2 != 0
          ? 1 + static_cast<double>(points_after_first_stage(sweep, stages)) / static_cast<double>(stages.length)
          : transforms_of(sweep);
  const double idle = groups == 1 ? static_cast<double>(round_up(lines, lanes)) / static_cast<double>(lines)
                                  : static_cast<double>(ceil_div(sweep.batch[1].extent, groups) * lanes) /
                                        static_cast<double>(sweep.batch[1].extent * lines);
  return {sweep,
          bytes,
          work_bytes + (depth > 1 ? depth * stacked_registers(sweep) * bytes : 0),
          (transforms * stages.instructions * spill + steps) * idle * std::sqrt(64.0 / bytes),
          groups,
          depth};
}

}  // namespace

LaneStages::LaneStages(Index points)
    : length(points), radices(radices_of(points)), room(points + 1), instructions(instructions_of(radices)) {
  if (!radices.empty() && radices.back() < 30) return;
  const Index padded = next_smooth(2 * points - 1, 5);
  const double convolving =
      (2 * instructions_of(radices_of(padded)) + 4) * static_cast<double>(padded) / static_cast<double>(points);
  if (!radices.empty() && instructions < convolving) return;
  length = padded;
  radices = radices_of(padded);
  room = 2 * padded;
  instructions = convolving;
}

Index points_after_first_stage(const Sweep& sweep, const LaneStages& stages) {
  if (!is_real(sweep.transform) || stages.length != sweep.length || sweep.length % 2 == 0 || stages.radices.size() < 2)
    return stages.length;
  return stages.length / stages.radices.front() * (stages.radices.front() / 2 + 1);
}

Index lane_registers(const Sweep& sweep, const LaneStages& stages) {
  return 2 * stages.room * (has_filter(sweep) ? 2 : 1) + (sweep.is_mapped ? sweep.load.held : 0);
}

Index stacked_registers(const Sweep& sweep) {
  // An odd number spreads the bundles over the cache's sets.
  return samples_out(sweep) * (is_complex(frame_type_out(sweep)) ? 2 : 1) | 1;
}

bool suits_mapped_sweep(Index length, Index lines) {
  return length >= 2 && length <= (lines < 4 ? 1 << 15 : 1 << 18) && lines >= 2;
}

CpuMethod choose_cpu_method(const Sweep& sweep, int vector_bytes) {
  const Sweep merged = merge_batch(sweep);
  if (!merged.is_mapped && (vector_bytes == 0 || !suits_lanes(merged))) return by_fftw(merged);
  const LaneStages stages(lane_points(merged));
  CpuMethod best = merged.is_mapped ? in_lanes(merged, stages, 32) : by_fftw(merged);
  const auto consider = [&](const CpuMethod& method) {
    if (method.instructions < best.instructions && method.work_bytes <= kMostLaneBytes) best = method;
  };
  // Where the fastest batch axis has too few lines to fill the lanes, the next may do better, or both together.
  const BatchAxis& fastest = merged.batch[0];
  for (int axis = 0; axis < (fastest.extent < 16 ? std::min(merged.batch_rank, 2) : 1); ++axis) {
    Sweep turned = merged;
    std::swap(turned.batch[0], turned.batch[axis]);
    for (int bytes = vector_bytes; bytes >= 32 && suits_lanes(turned); bytes /= 2)
      consider(in_lanes(turned, stages, bytes));
  }
  // Where the output is dense along another axis, that one is bundled, or else bundles are stacked along it.
  for (int axis = 1; merged.store.stride != 1 && suits_lanes(merged) && axis < merged.batch_rank; ++axis) {
    if (merged.batch[axis].step.out != 1 || !has_like_lines(merged.batch[axis])) continue;
    Sweep turned = merged;
    std::swap(turned.batch[1], turned.batch[axis]);
    const Index depth = std::min(turned.batch[1].extent, kStackedBytes / width_of(merged.out.type));
    for (int bytes = vector_bytes; bytes >= 32 && has_like_lines(fastest); bytes /= 2)
      consider(in_lanes(turned, stages, bytes, 1, depth));
    std::swap(turned.batch[0], turned.batch[1]);
    for (int bytes = vector_bytes; bytes >= 32; bytes /= 2) consider(in_lanes(turned, stages, bytes));
  }
  const bool may_group = fastest.extent > 1 && fastest.step.out == 1 && has_like_lines(fastest) &&
                         (fastest.step.in == 1 || loads_whole_frames(merged));
  for (int axis = 1; may_group && suits_lanes(merged) && axis < merged.batch_rank; ++axis) {
    Sweep turned = merged;
    std::swap(turned.batch[1], turned.batch[axis]);
    for (int bytes = vector_bytes; bytes >= 32 && has_like_lines(turned.batch[1]); bytes /= 2) {
      if (const Index groups = lanes_of(merged, bytes) / fastest.extent; groups > 1)
        consider(in_lanes(turned, stages, bytes, groups));
    }
  }
  return best;
}

}  // namespace weft
