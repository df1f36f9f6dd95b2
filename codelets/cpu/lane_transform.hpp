// The forward complex transform of the CPU's fused kernel, for any length.
#pragma once

#include "cpu/lane_runner.hpp"
#include "cpu/lanes.hpp"
#include "ops/butterflies.hpp"

namespace weft::cpu {

/// Fetches the next bundle's input a little at a time while this one is transformed, which hides the memory's delay.
struct Lookahead {
  static constexpr Index kStep = 128;
  const std::byte* run = nullptr;
  Index run_bytes = 0;
  Index pitch = 0;
  Index runs = 0;
  Index offset = 0;

  WEFT_HD void step() {
    if (runs == 0) return;
    __builtin_prefetch(run + offset, 0, 2);
    __builtin_prefetch(run + offset + kStep / 2, 0, 2);
    offset += kStep;
    if (offset < run_bytes) return;
    offset = 0;
    run += pitch;
    --runs;
  }
};

/// The same number in every lane.
template <class V>
WEFT_HD Complex<V> spread(Complex<typename V::Scalar> number) {
  return {V(number.re), V(number.im)};
}

template <class V>
class LaneTransform {
 public:
  using Root = Complex<typename V::Scalar>;
  using Point = Complex<V>;

  WEFT_HD explicit LaneTransform(const LaneTables& tables)
      : tables_(tables), length_(tables.stages.length), roots_(entries(tables.stage_roots)) {}

  WEFT_HD static const Root* entries(const std::vector<std::byte>& table) {
    return reinterpret_cast<const Root*>(table.data());
  }

  /// In place, within the stages' room. It leaves the frequencies at the tables' `places`, as far as those are `kept`.
  WEFT_HD void run(Point* points, Lookahead& ahead) const {
    if (length_ == tables_.points) return run_stages(points, ahead);
    const Index count = tables_.points;
    const Root* chirp = entries(tables_.chirp);
    const Root* spectrum = entries(tables_.chirp_spectrum);
    const int* places = tables_.stage_places.data();
    Point* product = points + length_;
    for (Index i = 0; i < count; ++i) points[i] = points[i] * spread<V>(chirp[i]);
    for (Index i = count; i < length_; ++i) points[i] = {V(0.0), V(0.0)};
    run_stages(points, ahead);
    for (Index k = 0; k < length_; ++k) product[k] = conj(points[places[k]] * spread<V>(spectrum[k]));
    run_stages(product, ahead);
    for (Index k = 0; k < count; ++k) points[k] = conj(product[places[k]]) * spread<V>(chirp[k]);
  }

 private:
  /// One stage of decimation in frequency, on each run of `span` among `count` points.
  template <int Radix>
  WEFT_HD void stage(Point* points, Index count, Index span, Lookahead& ahead) const {
    const Index gap = span / Radix;
    const Index pace = length_ / span;
    for (Point* run = points; run != points + count; run += span) {
      for (Index j = 0; j < gap; ++j) {
        Point v[Radix];  // NOLINT(modernize-avoid-c-arrays): the butterflies also serve GPU code
        Point* at = run + j;
        WEFT_UNROLL
        for (int r = 0; r < Radix; ++r, at = opaque(at + gap)) v[r] = *at;
        WEFT_UNROLL
        for (int r = 0; r < (Radix + 2) / 3; ++r) ahead.step();
        ops::butterfly(v);
        if (j > 0) {
          const Root* power = roots_;
          WEFT_UNROLL
          for (int r = 1; r < Radix; ++r) {
            power = opaque(power + j * pace);
            v[r] = v[r] * spread<V>(*power);
          }
        }
        at = opaque(run + j);
        WEFT_UNROLL
        for (int r = 0; r < Radix; ++r, at = opaque(at + gap)) *at = v[r];
      }
    }
  }

  /// The butterfly of an odd prime, by direct sums, with its twiddles: the powers `pace` apart. Frequencies k and
  /// `radix` - k share their products.
  WEFT_HD void prime_butterfly(Point* at, Index gap, int radix, const Root* powers, Index pace) const {
    constexpr int kPairs = LaneTables::kPairs;
    const int half = radix / 2;
    std::array<Point, LaneStages::kLargestRadix / 2> sums;
    std::array<Point, LaneStages::kLargestRadix / 2> differences;
    const Point first = *at;
    Point total = first;
    for (int r = 0; r < half; ++r) {
      const Point low = at[(r + 1) * gap];
      const Point high = at[(radix - 1 - r) * gap];
      sums[r] = low + high;
      differences[r] = low - high;
      total = total + sums[r];
    }
    *at = total;
    for (int lowest = 1; lowest <= half; lowest += kPairs) {
      std::array<Point, kPairs> even;
      std::array<Point, kPairs> odd;
      WEFT_UNROLL
      for (int pair = 0; pair < kPairs; ++pair) {
        even[pair] = first;
        odd[pair] = {V(0.0), V(0.0)};
      }
      for (int r = 0; r < half; ++r, powers += kPairs) {
        WEFT_UNROLL
        for (int pair = 0; pair < kPairs; ++pair) {
          even[pair] = even[pair] + sums[r] * V(powers[pair].re);
          odd[pair] = odd[pair] + differences[r] * V(powers[pair].im);
        }
      }
      WEFT_UNROLL
      for (int pair = 0; pair < kPairs; ++pair) {
        const Index k = lowest + pair;
        if (k > half) break;
        const Point low{even[pair].re - odd[pair].im, even[pair].im + odd[pair].re};
        const Point high{even[pair].re + odd[pair].im, even[pair].im - odd[pair].re};
        at[k * gap] = pace == 0 ? low : low * spread<V>(roots_[k * pace]);
        at[(radix - k) * gap] = pace == 0 ? high : high * spread<V>(roots_[(radix - k) * pace]);
      }
    }
  }

  WEFT_HD void prime_stage(Point* points, Index count, Index span, std::size_t index, Lookahead& ahead) const {
    const int radix = tables_.stages.radices[index];
    const Index gap = span / radix;
    const Index pace = length_ / span;
    for (Point* run = points; run != points + count; run += span) {
      for (Index j = 0; j < gap; ++j) {
        for (int r = 0; r < radix; r += 2) ahead.step();
        prime_butterfly(run + j, gap, radix, entries(tables_.prime_roots[index]), j * pace);
      }
    }
  }

  /// Runs whose transforms are real share one transform, as its real and imaginary parts.
  WEFT_HD void join_real_runs(Point* points) const {
    const Index dropped = length_ - tables_.kept;
    for (Index i = tables_.kept; i < length_; ++i) {
      Point& partner = points[i - dropped];
      partner = {partner.re - points[i].im, partner.im + points[i].re};
    }
  }

  /// Depth first from the stage at which a run fits the first-level cache.
  [[gnu::noinline, gnu::flatten]] void run_stages(Point* points, Lookahead& shared_ahead) const {
    constexpr Index kCached = (24 << 10) / sizeof(Point);
    const std::vector<int>& radices = tables_.stages.radices;
    Lookahead ahead = shared_ahead;
    Index block = length_;
    for (const int radix : radices) block /= block > kCached ? radix : 1;
    for (Index start = 0; start < tables_.kept; start += block) {
      Index span = length_;
      for (std::size_t index = 0; index < radices.size(); span /= radices[index++]) {
        if (start % std::max(span, block) != 0) continue;
        const Index count = index == 0 ? length_ : std::min(std::max(span, block), tables_.kept);
        switch (radices[index]) {
          case 2: stage<2>(points + start, count, span, ahead); break;
          case 3: stage<3>(points + start, count, span, ahead); break;
          case 4: stage<4>(points + start, count, span, ahead); break;
          case 5: stage<5>(points + start, count, span, ahead); break;
          case 6: stage<6>(points + start, count, span, ahead); break;
          case 8: stage<8>(points + start, count, span, ahead); break;
          case 10: stage<10>(points + start, count, span, ahead); break;
          default: prime_stage(points + start, count, span, index, ahead); break;
        }
        if (index == 0 && tables_.has_real_result) join_real_runs(points);
      }
    }
    shared_ahead = ahead;
  }

  const LaneTables& tables_;
  Index length_;
  const Root* roots_;
};

}  // namespace weft::cpu
