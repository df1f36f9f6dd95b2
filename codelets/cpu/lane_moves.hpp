// Moving a bundle of lines between an array and vector registers. Rows are transposed in squares, columns are read as
// they lie, and anything else moves one sample at a time.
#pragma once

#include <algorithm>

#include "cpu/lanes.hpp"
#include "ops/line.hpp"

namespace weft::cpu {

/// How far ahead columns are prefetched, into the second-level cache. Rows a power of two apart share a few cache sets,
/// which more would overflow.
inline constexpr Index kRowsAhead = 16;

/// One side of a bundle of lines, counted in reals: `Parts` is 2 for complex samples.
template <class V, int Parts, class Real>
struct LaneSide {
  Real* first;      ///< of the first line
  Index line_step;  ///< elements
  Index position;   ///< along the axis, of the first line's sample 0
  Index position_step;
  Index lines;

  [[nodiscard]] WEFT_HD Real* line(Index lane) const { return first + lane * line_step * Parts; }
  [[nodiscard]] WEFT_HD bool is_columns() const { return line_step == 1 && position_step == 0; }
  /// Reals from a sample of one row to the same of the next.
  [[nodiscard]] WEFT_HD Index pitch() const { return (line_step + position_step) * Parts; }

  /// The samples from `position` of a row to the next cache line, and at most a register's worth. Rows a power of two
  /// apart evict each other, so a cache line that two squares share would be fetched twice.
  [[nodiscard]] WEFT_HD Index to_cache_line(Index at) const {
    const auto reals = static_cast<Index>(reinterpret_cast<std::uintptr_t>(first + at * Parts) / sizeof(Real));
    return (V::kCount - (pitch() % V::kCount == 0 ? reals % V::kCount / Parts * Parts : 0)) / Parts;
  }
};

/// The reals of a few samples, each with its lanes side by side.
template <class V>
using Square = std::array<V, V::kCount>;

/// Reads `count` samples from `start` on, one by one.
template <class V, int Parts>
[[gnu::noinline, gnu::flatten]] void read_singly(const LaneSide<V, Parts, const typename V::Scalar>& side,
                                                 const LoadMap& map, Index start, Index count, Square<V>& square) {
  const Index stride = map.stride * Parts;
  const Index pitch = (side.line_step + side.position_step * map.stride) * Parts;
  for (Index i = 0; i < count; ++i) {
    const Index position = side.position + start + i;
    const Index final_position = position + (side.lines - 1) * side.position_step;
    const bool is_inside = position >= map.first && final_position < std::min(map.first + map.held, map.end);
    for (int part = 0; part < Parts; ++part) square[i * Parts + part] = V(0.0);
    const auto copy = [&](Index lane, const auto* sample) {
      for (int part = 0; part < Parts; ++part) square[i * Parts + part].values[lane] = sample[part];
    };
    if (is_inside || side.position_step == 0) {
      const Index source = ops::source_index(map, position);
      if (source < 0) continue;
      for (Index lane = 0; lane < side.lines; ++lane) copy(lane, side.first + source * stride + lane * pitch);
      continue;
    }
    for (Index lane = 0; lane < side.lines; ++lane) {
      const Index source = ops::source_index(map, position + lane * side.position_step);
      if (source >= 0) copy(lane, side.line(lane) + source * stride);
    }
  }
}

template <int Parts, class Real, std::size_t Size>
[[gnu::noinline, gnu::flatten]] static void read_edge(const Real* line, const LoadMap& map, Index position, Index count,
                                                      std::array<Real, Size>& into) {
  into = {};
  for (Index i = 0; i < count; ++i) {
    if (const Index source = ops::source_index(map, position + i); source >= 0)
      std::copy_n(line + source * Parts, Parts, &into[i * Parts]);
  }
}

/// Calls `take(sample, part, lanes)` for each real of the frame, in order. Lanes past the last line hold something
/// finite.
template <class V, int Parts, class Take>
WEFT_HD void read_lanes(const LaneSide<V, Parts, const typename V::Scalar>& side, const LoadMap& map, Index samples,
                        Take take) {
  using Real = typename V::Scalar;
  constexpr int kLanes = V::kCount;
  if (side.is_columns()) {
    for (Index i = 0; i < samples; ++i) {
      const Index source = ops::source_index(map, side.position + i);
      const Real* row = side.first + source * map.stride * Parts;
      std::array<Real, Parts * kLanes> spare;
      if (source < 0 || side.lines < kLanes) {
        spare = {};
        if (source >= 0) std::copy_n(row, side.lines * Parts, spare.data());
        row = spare.data();
      } else {
        for (int part = 0; part < Parts; ++part)
          __builtin_prefetch(row + kRowsAhead * map.stride * Parts + part * kLanes, 0, 2);
      }
      if constexpr (Parts == 1) {
        take(i, 0, V::load(row));
      } else {
        const Complex<V> point = V::unzip(V::load(row), V::load(row + kLanes));
        take(i, 0, point.re);
        take(i, 1, point.im);
      }
    }
    return;
  }
  constexpr Index kSide = kLanes / Parts;
  const Index last = std::min(map.first + map.held, map.end);
  // Squares that start in [low, high] lie wholly in the operand and the frame.
  const Index low = map.first - side.position;
  const Index high = side.lines < kLanes || map.stride != 1
                         ? -1
                         : std::min(samples, last - side.position - (kLanes - 1) * side.position_step) - kSide;
  const Index pitch = side.pitch();
  Square<V> square;
  for (Index start = 0, count = samples < 16 * kSide ? kSide : side.to_cache_line(-low); start < samples;
       start += std::exchange(count, kSide)) {
    for (; count == kSide && start >= low && start <= high; start += kSide) {
      const Real* row = side.first + (start - low) * Parts;
      WEFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane, row = opaque(row + pitch)) {
        __builtin_prefetch(row + 4 * kLanes, 0, 2);
        square[lane] = V::load(row);
      }
      transpose(square);
      WEFT_UNROLL
      for (int index = 0; index < kLanes; ++index) take(start + index / Parts, index % Parts, square[index]);
    }
    count = std::min(count, samples - start);
    if (count == 0) break;
    Square<V> edge;
    // A last square that would leave the operand starts a little earlier.
    Index early = side.position_step == 0 ? ops::clamped(side.position + start + kSide - last, 0, kSide - count) : 0;
    const bool leaves = start - early < low || side.position + start + count > last;
    if (map.stride != 1 || (side.position_step == 0 && leaves)) {
      read_singly(side, map, start, count, edge);
      early = 0;
    } else {
      for (int lane = 0; lane < kLanes; ++lane) {
        const Index line = std::min<Index>(lane, side.lines - 1);
        const Index position = side.position + line * side.position_step + start - early;
        const Real* row = side.line(line) + (position - map.first) * Parts;
        std::array<Real, kLanes> spare;
        if (position < map.first || position + kSide > last) {
          read_edge<Parts>(side.line(line), map, position, early + count, spare);
          row = spare.data();
        }
        edge[lane] = V::load(row);
      }
      transpose(edge);
    }
    for (Index sample = 0; sample < count; ++sample) {
      for (int part = 0; part < Parts; ++part) take(start + sample, part, edge[(early + sample) * Parts + part]);
    }
  }
}

/// Stores `give(sample, part)` for each real of the frame that the map keeps.
template <class V, int Parts, class Give>
WEFT_HD void write_lanes(const LaneSide<V, Parts, typename V::Scalar>& side, const StoreMap& map, Index samples,
                         Give give) {
  using Real = typename V::Scalar;
  constexpr int kLanes = V::kCount;
  const Index end = std::min(samples, map.end - side.position);
  // Columns that span more than the cache have left it by now.
  const Index pitch = map.stride * Parts * static_cast<Index>(sizeof(Real));
  if (Parts == 2 && side.is_columns() && side.lines == kLanes && pitch * samples > (8 << 20) &&
      (reinterpret_cast<std::uintptr_t>(side.first) | pitch) % 64 == 0) {
    for (Index i = map.skip; i < end; ++i) {
      Real* row = side.first + (side.position + i) * map.stride * Parts;
      const Complex<V> pairs = V::zip(give(i, 0), give(i, 1));
      pairs.re.store_past_cache(row);
      pairs.im.store_past_cache(row + kLanes);
    }
    return V::fence();
  }
  if (side.is_columns()) {
    for (Index i = map.skip; i < end; ++i) {
      Real* row = side.first + (side.position + i) * map.stride * Parts;
      std::array<Real, Parts * kLanes> spare;
      Real* target = side.lines < kLanes ? spare.data() : row;
      for (int part = 0; part < Parts; ++part)
        __builtin_prefetch(row + kRowsAhead / 2 * map.stride * Parts + part * kLanes, 1);
      if constexpr (Parts == 1) {
        give(i, 0).store(target);
      } else {
        const Complex<V> pairs = V::zip(give(i, 0), give(i, 1));
        pairs.re.store(target);
        pairs.im.store(target + kLanes);
      }
      if (target != row) std::copy_n(target, side.lines * Parts, row);
    }
    return;
  }
  constexpr Index kSide = kLanes / Parts;
  if (map.stride != 1 || end - map.skip < kSide) {
    for (Index i = map.skip; i < end; ++i) {
      std::array<V, Parts> sample;
      for (int part = 0; part < Parts; ++part) sample[part] = give(i, part);
      Real* to = side.first + (side.position + i) * map.stride * Parts;
      const Index lines =
          side.position_step == 0
              ? side.lines
              : std::min(side.lines, ops::samples_before(map.end - side.position - i, side.position_step));
      for (Index lane = 0; lane < lines; ++lane, to += (side.line_step + side.position_step * map.stride) * Parts) {
        for (int part = 0; part < Parts; ++part) to[part] = sample[part].values[lane];
      }
    }
    return;
  }
  const Index whole_end = std::min(samples, map.end - side.position - (kLanes - 1) * side.position_step);
  Index start = map.skip;
  if (side.lines == kLanes && whole_end - start >= kSide) {
    // The first and the last square overlap their neighbours, which stores some samples twice.
    const Index row_pitch = side.pitch();
    for (Index hop = side.to_cache_line(side.position + start);;
         start = std::min(start + std::exchange(hop, kSide), whole_end - kSide)) {
      Square<V> square;
      WEFT_UNROLL
      for (int index = 0; index < kLanes; ++index) square[index] = give(start + index / Parts, index % Parts);
      transpose(square);
      Real* row = side.first + (side.position + start) * Parts;
      WEFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane, row = opaque(row + row_pitch)) {
        __builtin_prefetch(row + 4 * kLanes, 0, 2);
        square[lane].store(row);
      }
      if (start + kSide == whole_end) break;
    }
    start = whole_end;
  }
  for (; start < end; start += kSide) {
    Square<V> square;
    for (int index = 0; index < kLanes; ++index)
      square[index] = give(std::min(start + index / Parts, samples - 1), index % Parts);
    transpose(square);
    for (int lane = 0; lane < side.lines; ++lane) {
      const Index position = side.position + lane * side.position_step + start;
      const Index count = std::min(samples - start, map.end - position) * Parts;
      Real* row = side.line(lane) + position * Parts;
      __builtin_prefetch(row + 8 * kLanes, 0, 2);
      if (count >= kLanes) [[likely]] {
        square[lane].store(row);
      } else if (count > 0) {
        std::array<Real, kLanes> spare;
        square[lane].store(spare.data());
        std::copy_n(spare.data(), count, row);
      }
    }
  }
}

}  // namespace weft::cpu
