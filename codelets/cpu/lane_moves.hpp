// Moving a bundle of lines between an array and vector registers. Rows are transposed in squares, columns are read as
// they lie, in one group or in several, and anything else moves one sample at a time.
#pragma once

#include <algorithm>
#include <span>

#include "cpu/lanes.hpp"
#include "ops/line.hpp"

namespace weft::cpu {

/// How far ahead columns are prefetched, into the second-level cache. Rows a power of two apart share a few cache sets,
/// which more would overflow.
inline constexpr Index kRowsAhead = 16;

/// Elements from a sample of a bundle's columns to the one that comes `rows` later, in this bundle or a later one. A
/// prefetch past the end of the columns would walk the page tables for nothing.
class ColumnsAhead {
 public:
  WEFT_HD ColumnsAhead(Index rows, Index samples, Index stride, Index lanes)
      : turning_(samples - rows),
        within_(rows * stride),
        beyond_(rows < samples ? (rows - samples) * stride + lanes : (rows + samples - 1) / samples * lanes) {
    // So few columns are one stream, in which some rows are no distance.
    if (stride > 0 && stride <= 2 * lanes) within_ = beyond_ = 64 * lanes;
  }

  [[nodiscard]] WEFT_HD Index of(Index sample) const { return sample < turning_ ? within_ : beyond_; }

 private:
  Index turning_;
  Index within_;
  Index beyond_;
};

/// One side of a bundle of lines, counted in reals: `Parts` is 2 for complex samples.
template <class V, int Parts, class Real>
struct LaneSide {
  Real* first;      ///< of the first line
  Index line_step;  ///< elements
  Index position;   ///< along the axis, of the first line's sample 0
  Index position_step;
  Index lines;
  Index group;       ///< the lines come so many at a time; several groups are all at one position
  Index group_step;  ///< elements

  [[nodiscard]] WEFT_HD bool has_groups() const { return lines > group; }
  /// Of the first group.
  [[nodiscard]] WEFT_HD Real* line(Index lane) const { return first + lane * line_step * Parts; }
  [[nodiscard]] WEFT_HD bool is_columns() const { return line_step == 1 && position_step == 0; }
  /// Reals from a sample of one line to the same of the next, where samples are `stride` apart.
  [[nodiscard]] WEFT_HD Index pitch(Index stride = 1) const { return (line_step + position_step * stride) * Parts; }

  /// Reals from a place in a row to what is prefetched there: further along it, or in a later bundle of short rows.
  [[nodiscard]] WEFT_HD Index ahead() const {
    return 4 * V::kCount * (std::abs(pitch()) <= 4 * V::kCount ? pitch() : 1);
  }

  /// The samples from `position` of a row to the next cache line, and at most a register's worth. Rows a power of two
  /// apart evict each other, so a cache line that two squares share would be fetched twice.
  [[nodiscard]] WEFT_HD Index to_cache_line(Index at) const {
    const auto reals = static_cast<Index>(reinterpret_cast<std::uintptr_t>(first + at * Parts) / sizeof(Real));
    return (V::kCount - (pitch() % V::kCount == 0 ? reals % V::kCount / Parts * Parts : 0)) / Parts;
  }
};

template <class V, int Parts>
using ReadSide = LaneSide<V, Parts, const typename V::Scalar>;
template <class V, int Parts>
using WrittenSide = LaneSide<V, Parts, typename V::Scalar>;

template <class V>
using Square = std::array<V, V::kCount>;

/// Passes on one sample of every line, from the registers that hold those side by side.
template <class V, int Parts, class Take>
WEFT_HD void take_sample(Index sample, const std::array<V, Parts>& reals, Take& take) {
  if constexpr (Parts == 1) {
    take(sample, 0, reals[0]);
  } else {
    const Complex<V> point = V::unzip(reals[0], reals[1]);
    take(sample, 0, point.re);
    take(sample, 1, point.im);
  }
}

template <class V, int Parts, class Give>
WEFT_HD std::array<V, Parts> give_sample(Index sample, Give& give) {
  if constexpr (Parts == 1) {
    return {give(sample, 0)};
  } else {
    const Complex<V> pairs = V::zip(give(sample, 0), give(sample, 1));
    return {pairs.re, pairs.im};
  }
}

template <class V, int Parts, class Take>
WEFT_HD void read_columns(const ReadSide<V, Parts>& side, const LoadMap& map, Index samples, Take& take) {
  const ColumnsAhead ahead(kRowsAhead, samples, map.stride, V::kCount);
  for (Index i = 0; i < samples; ++i) {
    const Index source = ops::source_index(map, side.position + i);
    const auto* row = side.first + source * map.stride * Parts;
    std::array<V, Parts> reals;
    WEFT_UNROLL
    for (int part = 0; part < Parts; ++part, row += V::kCount) {
      reals[part] = source < 0                ? V(0.0)
                    : side.lines == V::kCount ? V::load(row)
                                              : V::load_first(row, side.lines * Parts - part * V::kCount);
      if (source >= 0) __builtin_prefetch(row + ahead.of(i) * Parts, 0, 2);
    }
    take_sample<V, Parts>(i, reals, take);
  }
}

/// Where groups of a few columns, such as the channels of an image's rows, lie in the registers of one sample.
template <class V, int Parts>
struct GroupSpans {
  struct Piece {
    typename V::Span span;
    Index offset;  ///< reals from the first group's sample to where lane 0 would lie
  };
  std::array<std::array<Piece, V::kCount / 2>, Parts> pieces;
  std::array<int, Parts> counts{};

  template <class Real>
  WEFT_HD explicit GroupSpans(const LaneSide<V, Parts, Real>& side) {
    const Index reals = side.group * Parts;
    for (int part = 0; part < Parts; ++part) {
      for (Index number = 0; number * side.group < side.lines; ++number) {
        const Index begin = number * reals - part * V::kCount;
        if (begin + reals > 0 && begin < V::kCount)
          pieces[part][counts[part]++] = {{begin, begin + reals}, number * side.group_step * Parts - begin};
      }
    }
  }

  [[nodiscard]] WEFT_HD std::span<const Piece> of(int part) const {
    return std::span(pieces[part].data(), counts[part]);
  }
};

template <class V, int Parts, class Take>
WEFT_HD void read_groups(const ReadSide<V, Parts>& side, const LoadMap& map, Index samples, Take& take) {
  const GroupSpans<V, Parts> spans(side);
  for (Index i = 0; i < samples; ++i) {
    const Index source = ops::source_index(map, side.position + i);
    std::array<V, Parts> reals;
    WEFT_UNROLL
    for (int part = 0; part < Parts; ++part) {
      reals[part] = V(0.0);
      if (source < 0) continue;
      for (const auto& [span, offset] : spans.of(part))
        reals[part].load_span(side.first + source * map.stride * Parts + offset, span);
    }
    take_sample<V, Parts>(i, reals, take);
  }
}

template <class V, int Parts, class Take>
WEFT_HD void read_scattered(const ReadSide<V, Parts>& side, const LoadMap& map, Index samples, Take& take) {
  static constexpr std::array<typename V::Scalar, Parts> kZero{};
  std::array<Index, V::kCount> offsets;
  offsets.fill(0);
  for (Index lane = 1; lane < side.lines; ++lane) {
    offsets[lane] =
        lane < side.group ? lane * side.pitch(map.stride) : offsets[lane - side.group] + side.group_step * Parts;
  }
  const Index last = std::min(map.first + map.held, map.end) - (side.lines - 1) * side.position_step;
  for (Index i = 0; i < samples; ++i) {
    const Index position = side.position + i;
    if (position >= map.first && position < last) {
      const auto* sample = side.first + (position - map.first) * map.stride * Parts;
      take_sample<V, Parts>(i, V::template gather<Parts>([&](int lane) { return sample + offsets[lane]; }), take);
      continue;
    }
    std::array<const typename V::Scalar*, V::kCount> sources;
    for (Index lane = 0; lane < V::kCount; ++lane) {
      const Index source = lane < side.lines ? ops::source_index(map, position + lane * side.position_step) : -1;
      sources[lane] = source < 0 ? kZero.data() : side.line(lane) + source * map.stride * Parts;
    }
    take_sample<V, Parts>(i, V::template gather<Parts>([&](int lane) { return sources[lane]; }), take);
  }
}

/// `count` samples of a row from `position` on, some of which lie outside the operand.
template <class V, int Parts>
[[gnu::noinline, gnu::flatten]] V read_edge(const typename V::Scalar* line, const LoadMap& map, Index position,
                                            Index count) {
  std::array<typename V::Scalar, V::kCount> reals{};
  for (Index i = 0; i < count; ++i) {
    if (const Index source = ops::source_index(map, position + i); source >= 0)
      std::copy_n(line + source * Parts, Parts, &reals[i * Parts]);
  }
  return V::load(reals.data());
}

template <class V, int Parts, class Take>
WEFT_HD void read_rows(const ReadSide<V, Parts>& side, const LoadMap& map, Index samples, Take& take) {
  constexpr int kLanes = V::kCount;
  constexpr Index kSide = kLanes / Parts;
  const Index last = std::min(map.first + map.held, map.end);
  // Squares that start in [low, high] lie wholly in the operand and the frame.
  const Index low = map.first - side.position;
  const Index high = std::min(samples, last - side.position - (side.lines - 1) * side.position_step) - kSide;
  const Index pitch = side.pitch();
  const Index ahead = side.ahead();
  const Index lines = side.lines;
  for (Index start = 0, count = samples < 16 * kSide ? kSide : side.to_cache_line(-low); start < samples;
       start += std::exchange(count, kSide)) {
    for (; count == kSide && start >= low && start <= high; start += kSide) {
      Square<V> square;
      const auto* row = side.first + (start - low) * Parts;
      WEFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane, row = opaque(row + pitch)) {
        __builtin_prefetch(row + ahead, 0, 2);
        square[lane] = lane < lines ? V::load(row) : V(0.0);
      }
      transpose(square);
      WEFT_UNROLL
      for (int index = 0; index < kLanes; ++index) take(start + index / Parts, index % Parts, square[index]);
    }
    count = std::min(count, samples - start);
    if (count == 0) break;
    Square<V> edge;
    if (start >= low && start + count <= high + kSide) {
      const typename V::Span span(0, count * Parts);
      const auto* row = side.first + (start - low) * Parts;
      WEFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane, row = opaque(row + pitch)) {
        __builtin_prefetch(row + ahead, 0, 2);
        edge[lane] = V(0.0);
        if (lane < lines) edge[lane].load_span(row, span);
      }
    } else {
      for (int lane = 0; lane < kLanes; ++lane) {
        const Index position = side.position + lane * side.position_step + start;
        const bool is_direct = position >= map.first && (position + count <= last || map.boundary == Boundary::zero);
        edge[lane] = lane >= lines ? V(0.0)
                     : is_direct   ? V::load_first(side.line(lane) + (position - map.first) * Parts,
                                                   std::min(count, last - position) * Parts)
                                   : read_edge<V, Parts>(side.line(lane), map, position, count);
      }
    }
    transpose(edge);
    for (Index sample = 0; sample < count; ++sample) {
      for (int part = 0; part < Parts; ++part) take(start + sample, part, edge[sample * Parts + part]);
    }
  }
}

/// Calls `take(sample, part, lanes)` for each real of the frame, in order. Lanes past the last line hold something
/// finite. Groups of anything but columns must lie wholly in the operand.
template <class V, int Parts, class Take>
WEFT_HD void read_lanes(const ReadSide<V, Parts>& side, const LoadMap& map, Index samples, Take take) {
  if (side.is_columns())
    return side.has_groups() ? read_groups(side, map, samples, take) : read_columns(side, map, samples, take);
  if (map.stride == 1 && !side.has_groups()) return read_rows(side, map, samples, take);
  read_scattered(side, map, samples, take);
}

template <class V, int Parts, class Give>
WEFT_HD void write_columns(const WrittenSide<V, Parts>& side, const StoreMap& map, Index samples, Give& give) {
  const Index pitch = map.stride * Parts * static_cast<Index>(sizeof(typename V::Scalar));
  // Columns that span more than the cache have left it by now. In AVX2's narrower bundles, passing it is slower.
  const bool passes_cache = sizeof(V) == 64 && side.lines == V::kCount && pitch * samples > (8 << 20) &&
                            (reinterpret_cast<std::uintptr_t>(side.first) | pitch) % 64 == 0;
  const ColumnsAhead ahead(kRowsAhead / 2, samples, map.stride, V::kCount);
  for (Index i = map.skip, end = std::min(samples, map.end - side.position); i < end; ++i) {
    auto* row = side.first + (side.position + i) * map.stride * Parts;
    const std::array<V, Parts> reals = give_sample<V, Parts>(i, give);
    WEFT_UNROLL
    for (int part = 0; part < Parts; ++part, row += V::kCount) {
      if (passes_cache) {
        reals[part].store_past_cache(row);
        continue;
      }
      __builtin_prefetch(row + ahead.of(i) * Parts, 1);
      side.lines == V::kCount ? reals[part].store(row)
                              : reals[part].store_first(row, side.lines * Parts - part * V::kCount);
    }
  }
}

template <class V, int Parts, class Give>
WEFT_HD void write_groups(const WrittenSide<V, Parts>& side, const StoreMap& map, Index samples, Give& give) {
  const GroupSpans<V, Parts> spans(side);
  for (Index i = map.skip, end = std::min(samples, map.end - side.position); i < end; ++i) {
    auto* row = side.first + (side.position + i) * map.stride * Parts;
    const std::array<V, Parts> reals = give_sample<V, Parts>(i, give);
    WEFT_UNROLL
    for (int part = 0; part < Parts; ++part) {
      for (const auto& [span, offset] : spans.of(part)) reals[part].store_span(row + offset, span);
    }
  }
}

template <class V, int Parts, class Give>
WEFT_HD void write_scattered(const WrittenSide<V, Parts>& side, const StoreMap& map, Index samples, Give& give) {
  using Real = typename V::Scalar;
  const Index pitch = side.pitch(map.stride);
  for (Index i = map.skip, end = std::min(samples, map.end - side.position); i < end; ++i) {
    const std::array<V, Parts> reals = give_sample<V, Parts>(i, give);
    Real* to = side.first + (side.position + i) * map.stride * Parts;
    const Index lines =
        side.position_step == 0
            ? side.lines
            : std::min(side.lines, ops::samples_before(map.end - side.position - i, side.position_step));
    for (Index lane = 0; lane < lines; ++lane, to += pitch)
      std::memcpy(to, reinterpret_cast<const std::byte*>(reals.data()) + lane * Parts * sizeof(Real),
                  Parts * sizeof(Real));
  }
}

template <class V, int Parts, class Give>
WEFT_HD void write_rows(const WrittenSide<V, Parts>& side, const StoreMap& map, Index samples, Give& give) {
  constexpr int kLanes = V::kCount;
  constexpr Index kSide = kLanes / Parts;
  const Index lines = side.lines;
  const Index ahead = side.ahead();
  const Index whole_end = std::min(samples, map.end - side.position - (lines - 1) * side.position_step);
  Index start = map.skip;
  if (whole_end - start >= kSide) {
    // The first and the last square overlap their neighbours, which stores some samples twice.
    const Index pitch = side.pitch();
    for (Index hop = samples < 16 * kSide ? kSide : side.to_cache_line(side.position + start);;
         start = std::min(start + std::exchange(hop, kSide), whole_end - kSide)) {
      Square<V> square;
      WEFT_UNROLL
      for (int index = 0; index < kLanes; ++index) square[index] = give(start + index / Parts, index % Parts);
      transpose(square);
      auto* row = side.first + (side.position + start) * Parts;
      WEFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane, row = opaque(row + pitch)) {
        __builtin_prefetch(row + ahead, 0, 2);
        if (lane < lines) square[lane].store(row);
      }
      if (start + kSide == whole_end) break;
    }
    start = whole_end;
  }
  for (const Index end = std::min(samples, map.end - side.position); start < end; start += kSide) {
    Square<V> square;
    WEFT_UNROLL
    for (int index = 0; index < kLanes; ++index)
      square[index] = start + index / Parts < end ? give(start + index / Parts, index % Parts) : V(0.0);
    transpose(square);
    if (whole_end == end) {
      const typename V::Span span(0, (end - start) * Parts);
      auto* row = side.first + (side.position + start) * Parts;
      WEFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane, row = opaque(row + side.pitch())) {
        __builtin_prefetch(row + ahead, 0, 2);
        if (lane < lines) square[lane].store_span(row, span);
      }
      continue;
    }
    for (int lane = 0; lane < lines; ++lane) {
      const Index position = side.position + lane * side.position_step + start;
      const Index count = std::min(samples - start, map.end - position) * Parts;
      auto* row = side.line(lane) + position * Parts;
      __builtin_prefetch(row + 8 * kLanes, 0, 2);
      count >= kLanes ? square[lane].store(row) : square[lane].store_first(row, count);
    }
  }
}

/// Stores `give(sample, part)` for each real of the frame that the map keeps. Groups must be of columns.
/// `V::fence` must follow the last call.
template <class V, int Parts, class Give>
WEFT_HD void write_lanes(const WrittenSide<V, Parts>& side, const StoreMap& map, Index samples, Give give) {
  if (side.has_groups()) return write_groups(side, map, samples, give);
  if (side.is_columns()) return write_columns(side, map, samples, give);
  if (map.stride == 1) return write_rows(side, map, samples, give);
  write_scattered(side, map, samples, give);
}

}  // namespace weft::cpu
