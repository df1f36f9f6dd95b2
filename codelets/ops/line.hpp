// The index maps of a sweep: which line a number names, and where each of its samples lies.
#pragma once

#include "spec/sweep.hpp"
#include "weft/complex.hpp"

namespace weft::ops {

WEFT_HD Index clamped(Index value, Index low, Index high) { return value < low ? low : value > high ? high : value; }

WEFT_HD LineOrigin advance(const LineOrigin& origin, const LineOrigin& step, Index count) {
  return {origin.in + count * step.in,      origin.out + count * step.out,     origin.filter + count * step.filter,
          origin.read + count * step.read,  origin.write + count * step.write, origin.column + count * step.column,
          origin.phase + count * step.phase};
}

/// The origin of a line, counting over the batch axes from `first_axis` on. GPUs divide 32-bit numbers faster.
template <class Number>
WEFT_HD LineOrigin locate(const Sweep& sweep, Number line, int first_axis = 0) {
  LineOrigin origin = sweep.origin;
  for (int axis = first_axis; axis < sweep.batch_rank; ++axis) {
    const auto extent = static_cast<Number>(sweep.batch[axis].extent);
    const Number rest = axis + 1 < sweep.batch_rank ? line / extent : 0;
    origin = advance(origin, sweep.batch[axis].step, static_cast<Index>(line - rest * extent));
    line = rest;
  }
  return origin;
}

WEFT_HD Index modulo(Index value, Index period) {
  if (value >= -period && value < 2 * period)
    return value < 0 ? value + period : value < period ? value : value - period;
  return (value % period + period) % period;
}

/// The position in [0, extent) that stands for one outside it. Not for the `zero` rule.
WEFT_HD Index extend(Index position, Index extent, Boundary rule) {
  if (rule == Boundary::nearest || extent == 1) return clamped(position, 0, extent - 1);
  if (rule == Boundary::wrap) return modulo(position, extent);
  const Index repeat_edge = rule == Boundary::reflect ? 1 : 0;
  const Index period = 2 * (extent - 1 + repeat_edge);
  const Index phase = modulo(position, period);
  return phase < extent ? phase : period - repeat_edge - phase;
}

/// The index within the operand's line of the sample at `position`, or -1 if that sample is zero.
WEFT_HD Index source_index(const LoadMap& map, Index position) {
  if (position >= map.end) return -1;
  if (position >= map.first && position < map.first + map.held) return position - map.first;
  if (map.boundary == Boundary::zero) return -1;
  return extend(position, map.extent, map.boundary) - map.first;
}

/// The fused kernels run an inverse transform as a forward one between two conjugations. Their multiplication by a
/// filter includes the first of those.
WEFT_HD bool conjugates_loads(const Sweep& sweep) {
  return (sweep.transform == Transform::inverse && !sweep.filters_loads) != (sweep.conjugate_loads_from == 0);
}

/// A range [begin, end) of a frame's samples.
struct Run {
  Index begin;
  Index end;
};

/// How many samples, `spacing` apart, come before a position `distance` past the first.
WEFT_HD Index samples_before(Index distance, Index spacing) {
  return spacing == 1 ? distance : (distance + spacing - 1) / spacing;
}

/// The samples that lie in the operand in order, with no boundary rule involved.
WEFT_HD Run direct_loads(const LoadMap& map, const LineOrigin& origin, Index samples) {
  const Index last = map.first + map.held < map.end ? map.first + map.held : map.end;
  const Index begin = clamped(samples_before(map.first - origin.read, map.spacing), 0, samples);
  return {begin, clamped(samples_before(last - origin.read, map.spacing), begin, samples)};
}

WEFT_HD Run kept_stores(const StoreMap& map, const LineOrigin& origin, Index samples) {
  const Index begin = samples_before(map.skip - origin.phase, map.spacing);
  return {begin, clamped(samples_before(map.end - origin.write, map.spacing), begin, samples)};
}

}  // namespace weft::ops
