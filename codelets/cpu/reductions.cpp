#include "cpu/reductions.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "cpu/strided_loop.hpp"
#include "cpu/vectorised.hpp"
#include "spec/box.hpp"

namespace weft::cpu {
namespace {

using ops::ReduceCall;
using ops::Summary;
using ops::Tally;

/// The samples that are taken at a time: a whole run, or one from each of as many runs.
constexpr int kStrip = Reduction::kLongestRun;
constexpr Index kRowsAhead = 4;

/// As wide as the samples, so that a loop which sets it is vectorised.
template <class Real>
using Flag = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;

template <class Sample>
WEFT_HD void convert(const ReduceCall& call, Index offset, Index stride, int count, Sample* to) {
  ops::with_elements(call.reduce.line.at.type, call.in, [&](const auto* in) {
    for_each_strided<1, 2>(count, stride, [&](int lane, Index at) {
      if constexpr (std::is_same_v<Sample, Summary>) {
        const Summary pair = ops::to_complex<double>(in[offset + at]);
        to[lane].re = pair.re;
        to[lane].im = pair.im;
      } else {
        to[lane] = ops::to_complex<double>(in[offset + at]).re;
      }
    });
  });
}

WEFT_VECTORISED void widen(const ReduceCall& call, Index offset, Index stride, int count, double* to) {
  convert(call, offset, stride, count, to);
}
WEFT_VECTORISED void widen(const ReduceCall& call, Index offset, Index stride, int count, Summary* to) {
  convert(call, offset, stride, count, to);
}

/// Hands out strips of the input as contiguous samples. Floats are read only where they already lie so.
template <class Sample, int Slots = 1>
class StripReader {
 public:
  StripReader(const ReduceCall& call, Index stride) : call_(call), stride_(stride) {}

  /// The hardware does not foresee a jump to another row.
  void prefetch(Index offset, int count) const {
    const Index width = width_of(call_.reduce.line.at.type);
    const auto* bytes = static_cast<const char*>(call_.in) + offset * width;
    for (Index at = 0; at < std::min<Index>(count * stride_ * width, 4096); at += 64)
      __builtin_prefetch(bytes + at, 0, 2);
  }

  /// Valid until the next call for that slot.
  const Sample* read(Index offset, int count, Index slot = 0) {
    if constexpr (!std::is_same_v<Sample, float>) {
      constexpr DType kOwn = std::is_same_v<Sample, double> ? DType::float64 : DType::complex128;
      if (stride_ != 1 || call_.reduce.line.at.type != kOwn) {
        widen(call_, offset, stride_, count, widened_[slot].data());
        return widened_[slot].data();
      }
    }
    return static_cast<const Sample*>(call_.in) + offset;
  }

 private:
  const ReduceCall& call_;
  Index stride_;
  std::array<std::array<Sample, kStrip>, Slots> widened_;
};

/// Tallies that lie field by field, so that loops over them are vectorised.
template <Statistic What, int Count>
class Tallies {
 public:
  [[nodiscard]] Tally<What> get(int lane) const {
    return {One::kMoments ? centre_[lane] : 0, kSums ? sum_[lane] : 0, kSums ? second_[lane] : 0,
            One::kExtremum ? best_[lane] : 0, One::kExtremum ? index_[lane] : 0};
  }

  void start(int lane, const Tally<What>& tally) {
    centre_[lane] = tally.centre;
    second_[lane] = tally.second;
    set<double>(lane, tally);
  }

  /// `change` adds values of type `Sample` to a tally.
  template <class Sample, class Change>
  void update(int lane, Change change) {
    Tally<What> tally = get(lane);
    change(tally);
    set<Sample>(lane, tally);
  }

  /// Of all the tallies, which have one centre.
  template <int Half = Count / 2>
  Tally<What> merged(const ReduceCall& call) {
    for (int lane = 0; lane < Half; ++lane)
      update<Summary>(lane, [&](Tally<What>& tally) { tally.merge(get(lane + Half), call); });
    if constexpr (Half > 1) return merged<Half / 2>(call);
    return get(0);
  }

 private:
  using One = Tally<What>;
  static constexpr bool kSums = What == Statistic::sum || One::kMoments;

  /// The fields that a `Sample` changes.
  template <class Sample>
  void set(int lane, const Tally<What>& tally) {
    if constexpr (kSums) sum_[lane] = tally.sum;
    if constexpr (One::kMoments || (kSums && std::is_same_v<Sample, Summary>)) second_[lane] = tally.second;
    if constexpr (One::kExtremum) {
      best_[lane] = tally.best;
      index_[lane] = tally.index;
    }
  }

  alignas(64) std::array<double, Count> centre_, sum_, second_, best_, index_;
};

template <class Kept, class Sample>
constexpr bool kFindsExtremum = Kept::kExtremum && !Kept::kMoments && std::is_floating_point_v<Sample>;

/// The extremum so far of each column of a run. It is one of the samples, so it needs no more than their precision.
template <Statistic What, class Real>
class Leaders {
 public:
  void start(int count, const Real* first, Index position, const ReduceCall& /*call*/) {
    begin_ = position;
    std::copy_n(first, count, best_.begin());
    std::fill_n(row_.begin(), count, 0);
  }

  /// The compiler vectorises several rows only with a plain comparison, so NaNs have a turn of their own.
  template <std::size_t Rows>
  void add(int count, const std::array<const Real*, Rows> rows, Index position, const ReduceCall& /*call*/) {
    const auto first_row = static_cast<Real>(position - begin_);
    Flag<Real> has_nan = 0;
    for (int lane = 0; lane < count; ++lane) {
      Real best = best_[lane];
      Real row = row_[lane];
      WEFT_UNROLL
      for (std::size_t i = 0; i < Rows; ++i) {
        const Real sample = rows[i][lane];
        const bool wins = What == Statistic::minimum ? sample < best : sample > best;
        best = wins ? sample : best;
        row = wins ? first_row + i : row;
        has_nan |= -static_cast<Flag<Real>>(std::isnan(sample));
      }
      best_[lane] = best;
      row_[lane] = row;
    }
    for (std::size_t i = 0; has_nan != 0 && i < Rows; ++i) add_nans(count, rows[i], first_row + i);
  }

  [[nodiscard]] Tally<What> get(int lane, const ReduceCall& call) const {
    return Tally<What>::starting_at(best_[lane], call.index_of(begin_ + static_cast<Index>(row_[lane])));
  }

 private:
  void add_nans(int count, const Real* samples, Real row) {
    for (int lane = 0; lane < count; ++lane) {
      const bool wins = std::isnan(samples[lane]) && !std::isnan(best_[lane]);
      best_[lane] = wins ? samples[lane] : best_[lane];
      row_[lane] = wins ? row : row_[lane];
    }
  }

  Index begin_ = 0;
  alignas(64) std::array<Real, kStrip> best_, row_;
};

/// A tally for each column of a run.
template <Statistic What, class Sample>
class ColumnTallies {
 public:
  void start(int count, const Sample* first, Index position, const ReduceCall& call) {
    const double at = call.index_of(position);
    for (int lane = 0; lane < count; ++lane) tallies_.start(lane, Tally<What>::starting_at(first[lane], at));
  }

  template <std::size_t Rows>
  void add(int count, const std::array<const Sample*, Rows> rows, Index position, const ReduceCall& call) {
    std::array<double, Rows> at;
    for (std::size_t i = 0; i < Rows; ++i) at[i] = call.index_of(position + i);
    for (int lane = 0; lane < count; ++lane) {
      tallies_.template update<Sample>(lane, [&](Tally<What>& tally) {
        WEFT_UNROLL
        for (std::size_t i = 0; i < Rows; ++i) tally.add(ops::widened(rows[i][lane]), position + i, at[i], call);
      });
    }
  }

  [[nodiscard]] Tally<What> get(int lane, const ReduceCall& /*call*/) const { return tallies_.get(lane); }

 private:
  Tallies<What, kStrip> tallies_;
};

/// Neighbouring runs that cover the same positions are read a few rows at a time, between which what is known of a
/// column stays in registers.
template <Statistic What, class Sample>
void reduce_columns(const ReduceCall& call, const ops::Row& row) {
  constexpr bool kHasLeaders = kFindsExtremum<Tally<What>, Sample>;
  // A tally's extremum is not vectorised over several rows.
  constexpr Index kRows = kHasLeaders || (std::is_floating_point_v<Sample> && !Tally<What>::kExtremum) ? 4 : 1;
  const Reduce& reduce = call.reduce;
  StripReader<Sample, kRows> reader(call, reduce.line.step[0]);
  std::conditional_t<kHasLeaders, Leaders<What, Sample>, ColumnTallies<What, Sample>> columns;
  for (Index first = 0; first < reduce.loops.extent[0]; first += kStrip) {
    const auto count = static_cast<int>(std::min<Index>(reduce.loops.extent[0] - first, kStrip));
    const ops::InputRun run(call, row, first);
    Index position = run.begin;
    const auto take = [&]<std::size_t Rows>(std::array<const Sample*, Rows> rows) {
      for (Index i = 0; i < Index{Rows}; ++i) {
        const Index offset = run.line + (position + i) * reduce.stride;
        rows[i] = reader.read(offset, count, i);
        if (position + i + kRowsAhead < run.end) reader.prefetch(offset + kRowsAhead * reduce.stride, count);
      }
      if (position == run.begin) columns.start(count, rows[0], position, call);
      columns.add(count, rows, position, call);
      position += Rows;
    };
    while (position + kRows <= run.end) take(std::array<const Sample*, kRows>{});
    while (kRows > 1 && position < run.end) take(std::array<const Sample*, 1>{});
    for (int lane = 0; lane < count; ++lane) columns.get(lane, call).store(call, row, first + lane, run);
  }
}

/// The position of the first NaN, or else of the first extremum. The samples' bits are compared as integers, since the
/// compiler may not reorder comparisons of reals.
template <Statistic What, class Real>
int find_extremum(const Real* samples, int count) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  using Signed = std::make_signed_t<Bits>;
  // A minimum is the maximum of the negatives.
  constexpr auto kFlip = std::bit_cast<Bits>(What == Statistic::minimum ? -Real{0} : Real{0});
  Signed largest_positive = std::numeric_limits<Signed>::min();
  Signed smallest_negative = std::numeric_limits<Signed>::max();
  Bits largest_negative = 0;
  for (int i = 0; i < count; ++i) {
    Bits bits = 0;
    std::memcpy(&bits, samples + i, sizeof bits);
    bits ^= kFlip;
    const auto with_sign = static_cast<Signed>(bits);
    largest_positive = with_sign > largest_positive ? with_sign : largest_positive;
    smallest_negative = with_sign < smallest_negative ? with_sign : smallest_negative;
    largest_negative = bits > largest_negative ? bits : largest_negative;
  }
  const auto best =
      std::bit_cast<Real>(static_cast<Bits>(largest_positive >= 0 ? largest_positive : smallest_negative) ^ kFlip);
  if (std::isnan(best) || std::isnan(std::bit_cast<Real>(largest_negative)))
    return static_cast<int>(std::find_if(samples, samples + count, [](Real one) { return std::isnan(one); }) - samples);
  Signed first = count;
  for (Signed i = 0; i < count; ++i) {
    const Signed found = samples[i] == best ? i : count;
    first = found < first ? found : first;
  }
  return static_cast<int>(first);
}

template <Statistic What, class Sample>
Tally<What> tally_row(const ReduceCall& call, const Sample* samples, Index begin, int count) {
  if constexpr (kFindsExtremum<Tally<What>, Sample>) {
    const int winner = find_extremum<What>(samples, count);
    return Tally<What>::starting_at(samples[winner], call.index_of(begin + winner));
  }
  // The samples are dealt out among a few tallies.
  constexpr int kHands = 32;
  const double at = call.index_of(begin);
  const auto step = static_cast<double>(call.reduce.what.index_step);
  Tally<What> total = Tally<What>::starting_at(*samples, at);
  int done = 0;
  if (count >= kHands) {
    Tallies<What, kHands> hands;
    for (int hand = 0; hand < kHands; ++hand) hands.start(hand, total);
    for (; done + kHands <= count; done += kHands) {
      for (int hand = 0; hand < kHands; ++hand) {
        hands.template update<Sample>(hand, [&](Tally<What>& tally) {
          tally.add(ops::widened(samples[done + hand]), begin + done + hand, at + done * step + hand * step, call);
        });
      }
    }
    total = hands.merged(call);
  }
  for (; done < count; ++done) total.add(ops::widened(samples[done]), begin + done, at + done * step, call);
  return total;
}

/// Whether any sample would replace an extremum so far, which has the sign of a Tally's.
template <Statistic What, class Real>
bool any_beats(const Real* samples, int count, double best) {
  const auto bar = static_cast<Real>(Tally<What>::kSign * best);
  Flag<Real> found = 0;
  for (int i = 0; i < count; ++i)
    found |= (What == Statistic::minimum ? samples[i] >= bar : samples[i] <= bar) ? 0 : -1;
  return found != 0;
}

template <Statistic What, class Sample>
void reduce_rows(const ReduceCall& call, const ops::Row& row) {
  const Reduce& reduce = call.reduce;
  StripReader<Sample> reader(call, reduce.stride);
  const bool share_line = reduce.position.step[0] > 0;
  Tally<What> tally;
  for (Index turn = 0; turn < reduce.loops.extent[0]; ++turn) {
    const ops::InputRun run(call, row, turn);
    const auto count = static_cast<int>(run.end - run.begin);
    const Sample* samples = reader.read(run.line + run.begin * reduce.stride, count);
    // The extrema of a line's runs are reduced in turn, so a run that loses to an earlier one may repeat its summary.
    bool loses = false;
    if constexpr (kFindsExtremum<Tally<What>, Sample>)
      loses = share_line && turn > 0 && !any_beats<What>(samples, count, tally.best);
    if (!loses) tally = tally_row<What>(call, samples, run.begin, count);
    tally.store(call, row, turn, run);
  }
}

template <class Sample>
void reduce_all(const ReduceCall& call, bool by_columns) {
  ops::with_statistic(call.reduce.what.statistic, [&](auto what) {
    for (Index number = 0, rows = row_count(call.reduce.loops); number < rows; ++number) {
      const ops::Row row(call.reduce.loops, number);
      by_columns ? reduce_columns<decltype(what)::value, Sample>(call, row)
                 : reduce_rows<decltype(what)::value, Sample>(call, row);
    }
  });
}

WEFT_VECTORISED void reduce_floats(const ReduceCall& call, bool by_columns) { reduce_all<float>(call, by_columns); }
WEFT_VECTORISED void reduce_doubles(const ReduceCall& call, bool by_columns) { reduce_all<double>(call, by_columns); }
WEFT_VECTORISED void reduce_pairs(const ReduceCall& call, bool by_columns) { reduce_all<Summary>(call, by_columns); }

void slide(const ReduceCall& call) {
  const Loops& loops = call.reduce.loops;
  for (Index number = 0, rows = row_count(loops); number < rows; ++number) {
    const ops::Row row(loops, number);
    for (Index turn = 0; turn < loops.extent[0]; ++turn) ops::slide(call, row, turn);
  }
}

}  // namespace

Reduce along_rows(Reduce reduce) {
  for (int loop = 1; !reduce.what.slides && reduce.runs_are_rows() && loop < reduce.loops.rank; ++loop) {
    if (reduce.position.step[loop] == 0) continue;
    std::swap(reduce.loops.extent[0], reduce.loops.extent[loop]);
    for (Walk* walk : reduce.walks()) std::swap(walk->step[0], walk->step[loop]);
  }
  return reduce;
}

void run(const ReduceCall& call) {
  const Reduce& reduce = call.reduce;
  if (reduce.what.slides) return slide(call);
  const bool by_columns = !reduce.runs_are_rows() && reduce.position.step[0] == 0;
  const DType type = reduce.line.at.type;
  if (is_complex(type)) return reduce_pairs(call, by_columns);
  const bool is_dense = (by_columns ? reduce.line.step[0] : reduce.stride) == 1;
  (type == DType::float32 && is_dense ? reduce_floats : reduce_doubles)(call, by_columns);
}

}  // namespace weft::cpu
