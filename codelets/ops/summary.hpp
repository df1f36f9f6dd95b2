// The arithmetic of reductions, which is in double precision whatever the samples are.
#pragma once

#include <cmath>

#include "ops/convert.hpp"
#include "ops/walking.hpp"
#include "spec/reduce.hpp"

namespace weft::ops {

using Summary = Complex<double>;

/// A reduction with its addresses.
struct ReduceCall {
  Reduce reduce;
  Round round;
  const void* in;
  Summary* out;
  Summary* second_out;
  const Summary* earlier;
  const Summary* second_earlier;

  ReduceCall(const Reduce& described, const Bindings& bindings)
      : reduce(described),
        round(reduce.what.accumulates ? bindings.round : Round{}),
        in(bindings.address(reduce.line.at)),
        out(reinterpret_cast<Summary*>(bindings.address(reduce.out.at))),
        second_out(reinterpret_cast<Summary*>(bindings.address(reduce.second_out.at))),
        earlier(reinterpret_cast<const Summary*>(bindings.address(reduce.earlier.at))),
        second_earlier(reinterpret_cast<const Summary*>(bindings.address(reduce.second_earlier.at))) {}

  /// What an input at `position` adds to the index of an extremum.
  [[nodiscard]] WEFT_HD double index_of(Index position) const {
    return static_cast<double>((round.first + reduce.what.first + position) * reduce.what.index_step);
  }
};

/// A real sample as a double, and a complex one or a summary as a pair.
template <class Number>
WEFT_HD double widened(Number sample) {
  return to_complex<double>(sample).re;
}

template <class Part>
WEFT_HD Summary widened(Complex<Part> sample) {
  return to_complex<double>(sample);
}

/// Whether a later sample replaces the maximum so far. The first NaN stays.
template <class Real>
WEFT_HD bool beats(Real sample, Real best) {
  return !(sample <= best) && best == best;  // NOLINT(misc-redundant-expression)
}

/// The inputs of one summary.
struct InputRun {
  Index line;
  Index begin;
  Index end;

  WEFT_HD InputRun(const ReduceCall& call, const Row& row, Index turn) : line(row.offset(call.reduce.line, turn)) {
    const Reduction& what = call.reduce.what;
    const Index first = row.offset(call.reduce.position, turn) * what.run;
    begin = first + call.round.done - call.round.first;
    end = first + what.run < what.inputs ? first + what.run : what.inputs;
  }
};

/// Sums over part of a run. Deviations are taken from one of its samples, so that a large offset costs no digits.
template <Statistic What>
struct Tally {
  static constexpr bool kMoments = What == Statistic::moments || What == Statistic::moments_and_maximum;
  static constexpr bool kExtremum = What != Statistic::sum && What != Statistic::moments;
  static constexpr double kSign = What == Statistic::minimum ? -1 : 1;

  double centre = 0;
  double sum = 0;
  double second = 0;  ///< of the imaginary parts, or of the squared deviations
  double best = 0;
  double index = 0;

  /// `first` is the run's first input, which is still to be added. `at` is as `index_of` gives.
  template <class Sample>
  WEFT_HD static Tally starting_at(Sample first, double at) {
    const Summary pair = to_complex<double>(first);
    return {pair.re, 0, 0, kSign * pair.re, pair.im + at};
  }

  WEFT_HD void add_moments(Summary part, double weight) {
    const double deviation = part.re - centre;
    sum += weight * deviation;
    second += weight * deviation * deviation + part.im;
  }

  /// The least that ties with `value`.
  WEFT_HD static double floor_of(double value, const ReduceCall& call) {
    if constexpr (What == Statistic::moments_and_maximum) return value - call.reduce.what.tie * std::fabs(value);
    return value;
  }

  WEFT_HD void challenge(double value, double at, const ReduceCall& call) {
    const bool ties =
        (floor_of(value, call) <= best && floor_of(best, call) <= value) || (value != value && best != best);
    const bool wins = ties ? at < index : value > best || value != value;
    best = wins ? value : best;
    index = wins ? at : index;
  }

  /// Real samples come in the order of their indices, so the first of equals stays.
  WEFT_HD void add(double sample, Index /*position*/, double at, const ReduceCall& call) {
    const double deviation = kMoments ? sample - centre : sample;
    if constexpr (What == Statistic::sum || kMoments) sum += deviation;
    if constexpr (kMoments) second += deviation * deviation;
    if constexpr (kExtremum) {
      const bool wins = beats(floor_of(kSign * sample, call), best);
      best = wins ? kSign * sample : best;
      index = wins ? at : index;
    }
  }

  WEFT_HD void add(Summary sample, Index position, double at, const ReduceCall& call) {
    const Reduction& what = call.reduce.what;
    if constexpr (What == Statistic::sum) {
      sum += sample.re;
      second += sample.im;
    }
    if constexpr (kMoments) add_moments(sample, position + 1 == what.inputs ? what.last_weight : what.weight);
    if constexpr (kExtremum) challenge(kSign * sample.re, sample.im + at, call);
  }

  /// `other` has the same centre.
  WEFT_HD void merge(const Tally& other, const ReduceCall& call) {
    sum += other.sum;
    second += other.second;
    if constexpr (kExtremum) challenge(other.best, other.index, call);
  }

  WEFT_HD void store(const ReduceCall& call, const Row& row, Index turn, const InputRun& run) {
    const Reduce& reduce = call.reduce;
    const auto done = static_cast<double>(call.round.done);
    if (What == Statistic::moments_and_maximum && done > 0) {
      add_moments(call.earlier[row.offset(reduce.earlier, turn)], done);
      const Summary leader = call.second_earlier[row.offset(reduce.second_earlier, turn)];
      challenge(leader.re, leader.im, call);
    }
    Summary& out = call.out[row.offset(reduce.out, turn)];
    if constexpr (What == Statistic::sum) out = {sum, second};
    if constexpr (kMoments) {
      const double last = run.end == reduce.what.inputs ? reduce.what.last_weight : reduce.what.weight;
      const double shift = sum / (done + static_cast<double>(run.end - run.begin - 1) * reduce.what.weight + last);
      const double spread = second - sum * shift;
      out = {centre + shift, spread < 0 ? 0 : spread};
    }
    if constexpr (kExtremum)
      (kMoments ? call.second_out[row.offset(reduce.second_out, turn)] : out) = {kSign * best, index};
  }
};

/// Calls `visit` with the statistic as a compile-time constant.
template <class Visit>
void with_statistic(Statistic statistic, Visit visit) {
  switch (statistic) {
    case Statistic::sum: return visit(std::integral_constant<Statistic, Statistic::sum>{});
    case Statistic::moments: return visit(std::integral_constant<Statistic, Statistic::moments>{});
    case Statistic::maximum: return visit(std::integral_constant<Statistic, Statistic::maximum>{});
    case Statistic::minimum: return visit(std::integral_constant<Statistic, Statistic::minimum>{});
    default: return visit(std::integral_constant<Statistic, Statistic::moments_and_maximum>{});
  }
}

/// The moments of `a_count` and `b_count` inputs together, each of `weight` samples. Equal samples give exactly 0.
WEFT_HD Summary merge_moments(Summary a, Index a_count, Summary b, Index b_count, double weight) {
  const double share = static_cast<double>(b_count) / static_cast<double>(a_count + b_count);
  const double gap = b.re - a.re;
  return {a.re + gap * share, a.im + b.im + gap * gap * share * static_cast<double>(a_count) * weight};
}

/// One turn of a sliding reduction. Each window is the end of one run and the start of the next, so nothing is ever
/// subtracted and the cost does not depend on its size.
WEFT_HD void slide(const ReduceCall& call, const Row& row, Index turn) {
  const Reduce& reduce = call.reduce;
  const Reduction& what = reduce.what;
  const Index first = row.offset(reduce.position, turn);
  const Index line = row.offset(reduce.line, turn);
  const Index count = reduce.out_end - first < what.run ? reduce.out_end - first : what.run;
  Summary* out = call.out + row.offset(reduce.out, turn);
  const auto at = [&](Index into) {
    const Index position = first - what.lead + into;
    if (position < 0 || position >= what.inputs) return Summary{};
    return with_elements(reduce.line.at.type, call.in,
                         [&](const auto* in) { return to_complex<double>(in[line + position * reduce.stride]); });
  };
  Summary tail{};
  for (Index i = what.run - 1; i >= 0; --i) {
    tail = merge_moments(tail, what.run - 1 - i, at(i), 1, what.weight);
    if (i < count) out[i * reduce.out_stride] = tail;
  }
  Summary head{};
  for (Index i = 1; i < count; ++i) {
    head = merge_moments(head, i - 1, at(what.run + i - 1), 1, what.weight);
    out[i * reduce.out_stride] = merge_moments(out[i * reduce.out_stride], what.run - i, head, i, what.weight);
  }
}

}  // namespace weft::ops
