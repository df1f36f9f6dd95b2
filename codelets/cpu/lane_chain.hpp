// The chain of steps of the CPU's fused kernel. It is compiled once for each width of vector, with all that it calls
// inlined, so that no code for one processor can be linked in place of another's.
#pragma once

#include <atomic>

#include "cpu/lane_runner.hpp"
#include "cpu/lanes.hpp"
#include "ops/roots.hpp"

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

template <class V>
class LaneChain {
 public:
  using Real = typename V::Scalar;
  using Point = Complex<V>;

  WEFT_HD LaneChain(const Sweep& sweep, const LaneTables& tables, const Bindings& bindings)
      : sweep_(sweep),
        tables_(tables),
        bindings_(bindings),
        length_(sweep.length),
        roots_(reinterpret_cast<const Complex<Real>*>(tables.roots.data())) {}

  WEFT_HD void run() const {
    const BatchAxis& fastest = sweep_.batch[0];
    for (Index row = 0; row < line_count(sweep_) / fastest.extent; ++row) {
      const LineOrigin origin = ops::locate(sweep_, row, 1);
      for (Index first = 0, lines = first_lines(origin); first < fastest.extent;
           first += std::exchange(lines, V::kCount)) {
        run_bundle(ops::advance(origin, fastest.step, first), std::min(lines, fastest.extent - first));
      }
    }
  }

 private:
  /// Of many columns, the first bundle is cut short so that the others store whole cache lines.
  [[nodiscard]] WEFT_HD Index first_lines(const LineOrigin& origin) const {
    if (sweep_.store.stride == 1 || sweep_.batch[0].extent < 16 * V::kCount) return V::kCount;
    const auto width = static_cast<Index>(size_of(sweep_.out.type));
    const auto address = reinterpret_cast<std::uintptr_t>(bindings_.address(sweep_.out) + origin.out * width);
    return V::kCount - static_cast<Index>(address % 64) / width % V::kCount;
  }

  [[nodiscard]] WEFT_HD Lookahead lookahead(const LineOrigin& next) const {
    const LoadMap& map = sweep_.load;
    const LineOrigin& step = sweep_.batch[0].step;
    const Index width = sweep_.fold ? sizeof(Real) : 2 * sizeof(Real);
    const ops::Run held = ops::direct_loads(map, next, sweep_.fold ? 2 * length_ : length_);
    const std::byte* first =
        bindings_.address(sweep_.in) + (next.in + (next.read + held.begin - map.first) * map.stride) * width;
    // Longer columns would evict each other before they are used.
    if (map.stride != 1 && length_ > 2048) return {};
    if (map.stride != 1) return {first, V::kCount * width, map.stride * width, held.end - held.begin};
    return {first, (held.end - held.begin) * width, (step.in + step.read) * width, V::kCount};
  }

  [[nodiscard]] WEFT_HD Point root(Index exponent) const { return {V(roots_[exponent].re), V(roots_[exponent].im)}; }

  WEFT_HD void run_bundle(const LineOrigin& origin, Index lines) const {
    auto* points = reinterpret_cast<Point*>(bindings_.work);
    if (sweep_.fold) {
      load<1>(origin, lines, [&](Index i, int, const V& sample) {
        if (i < length_) points[i].re = sample;
        if (i >= length_) points[i - length_] = ops::fold(points[i - length_].re, sample, root(i - length_));
      });
    } else {
      const V sign(ops::conjugates_loads(sweep_) ? -1.0 : 1.0);
      load<2>(origin, lines, [&](Index i, int part, const V& value) {
        (part == 0 ? points[i].re : points[i].im) = part == 0 ? value : value * sign;
      });
    }
    Lookahead ahead = lookahead(ops::advance(origin, sweep_.batch[0].step, lines));
    for (bool again = sweep_.transform == Transform::convolve, filters = sweep_.filters_loads;; filters = true) {
      if (filters) {
        multiply(origin, lines, points, points + length_);
        points += length_;
      }
      transform(points, ahead);
      if (!std::exchange(again, false)) break;
    }
    for (Index lane = 0; sweep_.check_finite && lane < lines; ++lane) {
      if (!weft::is_finite(Complex<Real>{points->re.values[lane], points->im.values[lane]}))
        std::atomic_ref(*bindings_.not_finite) = 1;
    }

    const int* places = tables_.places.data();
    const V scale(sweep_.scale);
    const V imaginary_scale = sweep_.transform == Transform::forward ? scale : -scale;
    if (sweep_.unfold) {
      for (Index i = 0; i < length_; ++i) points[places[i]] = ops::unfold(conj(points[places[i]]), root(i));
      store<1>(origin, lines, [&](Index i, int) {
        return (i < length_ ? points[places[i]].re : points[places[i - length_]].im) * scale;
      });
    } else {
      store<2>(origin, lines, [&](Index i, int part) {
        return part == 0 ? points[places[i]].re * scale : points[places[i]].im * imaginary_scale;
      });
    }
  }

  template <int Parts, class Take>
  WEFT_HD void load(const LineOrigin& origin, Index lines, Take take) const {
    const LineOrigin& step = sweep_.batch[0].step;
    const Real* first = reinterpret_cast<const Real*>(bindings_.address(sweep_.in)) + origin.in * Parts;
    read_lanes<V, Parts>({first, step.in, origin.read, step.read, lines}, LoadMap(sweep_.load), 2 * length_ / Parts,
                         take);
  }

  template <int Parts, class Give>
  WEFT_HD void store(const LineOrigin& origin, Index lines, Give give) const {
    const LineOrigin& step = sweep_.batch[0].step;
    Real* first = reinterpret_cast<Real*>(bindings_.address(sweep_.out)) + origin.out * Parts;
    write_lanes<V, Parts>({first, step.out, origin.write, step.write, lines}, StoreMap(sweep_.store),
                          2 * length_ / Parts, give);
  }

  WEFT_HD void multiply(const LineOrigin& origin, Index lines, const Point* spectrum, Point* product) const {
    const auto* filter = reinterpret_cast<const Complex<Real>*>(bindings_.address(sweep_.filter)) + origin.filter;
    const Index stride = sweep_.filter_stride;
    const Index step = sweep_.batch[0].step.filter;
    const int* places = (sweep_.filters_loads ? tables_.in_order : tables_.places).data();
    if (step == 0) {
      for (Index k = 0; k < length_; ++k)
        product[k] = conj(spectrum[places[k]] * Point{V(filter[k * stride].re), V(filter[k * stride].im)});
      return;
    }
    V re(0.0);
    read_lanes<V, 2>({&filter->re, step, 0, 0, lines}, {stride, length_, 0, length_, length_}, length_,
                     [&](Index i, int part, const V& value) {
                       if (part == 0) re = value;
                       if (part != 0) product[i] = conj(spectrum[places[i]] * Point{re, value});
                     });
  }

  /// One stage of decimation in frequency, on each run of `span` among `count` points.
  template <int Radix>
  WEFT_HD void stage(Point* points, Index count, Index span, Lookahead& ahead) const {
    const Index gap = span / Radix;
    const Index pace = 4 * length_ / span;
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
          const Complex<Real>* power = roots_;
          WEFT_UNROLL
          for (int r = 1; r < Radix; ++r) {
            power = opaque(power + j * pace);
            v[r] = v[r] * Point{V(power->re), V(power->im)};
          }
        }
        at = opaque(run + j);
        WEFT_UNROLL
        for (int r = 0; r < Radix; ++r, at = opaque(at + gap)) *at = v[r];
      }
    }
  }

  /// Depth first from the stage at which a run fits the first-level cache.
  WEFT_HD void transform(Point* points, Lookahead& ahead) const {
    constexpr Index kCached = (24 << 10) / sizeof(Point);
    Index block = length_;
    for (const int radix : tables_.radices) block /= block > kCached ? radix : 1;
    for (Index start = 0; start < length_; start += block) {
      Index span = length_;
      for (const int radix : tables_.radices) {
        const Index count = std::max(span, block);
        switch (start % count == 0 ? radix : 0) {
          case 2: stage<2>(points + start, count, span, ahead); break;
          case 3: stage<3>(points + start, count, span, ahead); break;
          case 4: stage<4>(points + start, count, span, ahead); break;
          case 5: stage<5>(points + start, count, span, ahead); break;
          case 6: stage<6>(points + start, count, span, ahead); break;
          case 8: stage<8>(points + start, count, span, ahead); break;
          case 10: stage<10>(points + start, count, span, ahead); break;
          default: break;
        }
        span /= radix;
      }
    }
  }

  const Sweep& sweep_;
  const LaneTables& tables_;
  const Bindings& bindings_;
  Index length_;
  const Complex<Real>* roots_;
};

template <int Bytes>
[[gnu::flatten]] void run_lanes(const Sweep& sweep, const LaneTables& tables, const Bindings& bindings) {
  if (sweep.precision == Precision::float32) {
    LaneChain<Lanes<float, Bytes>>(sweep, tables, bindings).run();
  } else {
    LaneChain<Lanes<double, Bytes>>(sweep, tables, bindings).run();
  }
}

}  // namespace weft::cpu
