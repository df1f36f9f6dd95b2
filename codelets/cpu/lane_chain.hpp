// The chain of steps of the CPU's fused kernel. It is compiled once for each width of vector, with all that it calls
// inlined or named after that width, so that no code for one processor can be linked in place of another's.
#pragma once

#include <atomic>

#include "cpu/lane_moves.hpp"
#include "cpu/lane_transform.hpp"

namespace weft::cpu {

/// An inverse transform runs as a forward one between two conjugations.
template <class V>
class LaneChain {
 public:
  using Real = typename V::Scalar;
  using Point = Complex<V>;

  WEFT_HD LaneChain(const LaneCall& call, const Bindings& bindings)
      : call_(call),
        sweep_(call.sweep),
        tables_(*call.tables),
        bindings_(bindings),
        transform_(tables_),
        length_(tables_.points),
        samples_in_(samples_in(sweep_)),
        samples_out_(samples_out(sweep_)),
        group_(call.groups > 1 ? sweep_.batch[0].extent : V::kCount),
        in_pairs_(length_ != sweep_.length),
        loads_reals_(!is_complex(frame_type_in(sweep_))),
        roots_(LaneTransform<V>::entries(tables_.roots)) {}

  WEFT_HD void run() const {
    call_.depth > 1 ? run_stacks() : run_bundles();
    V::fence();
  }

 private:
  WEFT_HD void run_bundles() const {
    const bool has_groups = call_.groups > 1;
    const BatchAxis& bundled = sweep_.batch[has_groups ? 1 : 0];
    const Index width = has_groups ? group_ : 1;
    const Index most = has_groups ? call_.groups : V::kCount;
    for (Index row = 0, rows = line_count(sweep_) / (bundled.extent * width); row < rows; ++row) {
      const LineOrigin origin = ops::locate(sweep_, row, has_groups ? 2 : 1);
      for (Index first = 0, count = has_groups ? most : first_lines(origin); first < bundled.extent;
           first += std::exchange(count, most)) {
        count = std::min(count, bundled.extent - first);
        run_bundle(ops::advance(origin, bundled.step, first), count * width,
                   ops::advance(origin, bundled.step, first + count), nullptr);
      }
    }
  }

  WEFT_HD void run_stacks() const {
    const BatchAxis& bundled = sweep_.batch[0];
    const BatchAxis& stacked = sweep_.batch[1];
    V* stack = reinterpret_cast<V*>(bindings_.work) + lane_registers(sweep_, tables_.stages);
    const Index pitch = stacked_registers(sweep_);
    for (Index row = 0, rows = line_count(sweep_) / (bundled.extent * stacked.extent); row < rows; ++row) {
      for (Index bottom = 0; bottom < stacked.extent; bottom += call_.depth) {
        const Index depth = std::min(call_.depth, stacked.extent - bottom);
        for (Index first = 0; first < bundled.extent; first += V::kCount) {
          const LineOrigin origin =
              ops::advance(ops::advance(ops::locate(sweep_, row, 2), stacked.step, bottom), bundled.step, first);
          const Index lines = std::min<Index>(V::kCount, bundled.extent - first);
          for (Index level = 0; level < depth; ++level) {
            run_bundle(ops::advance(origin, stacked.step, level), lines, ops::advance(origin, stacked.step, level + 1),
                       stack + level * pitch);
          }
          is_complex(sweep_.out.type) ? unstack<2>(origin, lines, stack, pitch, depth)
                                      : unstack<1>(origin, lines, stack, pitch, depth);
        }
      }
    }
  }

  /// One sample of a stack is a short row of the output for each lane.
  template <int Parts>
  [[gnu::noinline, gnu::flatten]] void unstack(const LineOrigin& origin, Index lines, const V* stack, Index pitch,
                                               Index depth) const {
    const Index stride = sweep_.store.stride * Parts;
    const Index step = sweep_.batch[0].step.out;
    const ops::Run kept = ops::kept_stores(sweep_.store, origin, samples_out_);
    for (Index i = kept.begin; i < kept.end; ++i) {
      Real* first =
          reinterpret_cast<Real*>(bindings_.address(sweep_.out)) + origin.out * Parts + (origin.write + i) * stride;
      for (Index lane = 0; i + 2 < kept.end && lane < lines; ++lane) {
        for (Index at = 0; at < depth * Parts; at += 64 / sizeof(Real))
          __builtin_prefetch(first + 2 * stride + lane * step * Parts + at, 0, 2);
      }
      auto give = [&](Index level, int part) { return stack[level * pitch + i * Parts + part]; };
      write_rows<V, Parts>({first, step, 0, 0, lines, V::kCount, 0}, {1, 0, depth}, depth, give);
    }
  }

  /// Of many columns, the first bundle is cut short so that the others store whole cache lines.
  [[nodiscard]] WEFT_HD Index first_lines(const LineOrigin& origin) const {
    if (sweep_.batch[0].step.out != 1 || sweep_.batch[0].extent < 16 * V::kCount) return V::kCount;
    const auto width = static_cast<Index>(size_of(sweep_.out.type));
    const auto address = reinterpret_cast<std::uintptr_t>(bindings_.address(sweep_.out) + origin.out * width);
    return V::kCount - static_cast<Index>(address % 64) / width % V::kCount;
  }

  [[nodiscard]] WEFT_HD Lookahead lookahead(const LineOrigin& next) const {
    const LoadMap& map = sweep_.load;
    const LineOrigin& step = sweep_.batch[0].step;
    const Index width = loads_reals_ ? sizeof(Real) : 2 * sizeof(Real);
    const ops::Run held = ops::direct_loads(map, next, samples_in_);
    const std::byte* first =
        bindings_.address(sweep_.in) + (next.in + (next.read + held.begin - map.first) * map.stride) * width;
    if (map.stride == 1) return {first, (held.end - held.begin) * width, (step.in + step.read) * width, V::kCount};
    if (call_.groups > 1) {
      if (map.stride != group_) return {};
      return {first, (held.end - held.begin) * group_ * width, sweep_.batch[1].step.in * width, call_.groups};
    }
    // Longer columns would evict each other before they are used.
    if (length_ > 2048 || step.in != 1) return {};
    return {first, V::kCount * width, map.stride * width, held.end - held.begin};
  }

  [[nodiscard]] WEFT_HD Point root(Index exponent) const { return spread<V>(roots_[exponent]); }

  /// The results go to `level` of a stack, or to the output if that is null.
  [[gnu::noinline, gnu::flatten]] void run_bundle(const LineOrigin& origin, Index lines, const LineOrigin& next,
                                                  V* level) const {
    auto* points = reinterpret_cast<Point*>(bindings_.work);
    load(origin, lines, points);
    if (sweep_.transform == Transform::real_inverse) complete_spectrum(points);
    Lookahead ahead = lookahead(next);
    for (bool again = sweep_.transform == Transform::convolve, filters = sweep_.filters_loads;; filters = true) {
      if (filters) {
        multiply(origin, lines, points, points + tables_.stages.room);
        points += tables_.stages.room;
      }
      transform_.run(points, ahead);
      if (!std::exchange(again, false)) break;
    }
    for (Index lane = 0; sweep_.check_finite && lane < lines; ++lane) {
      if (!weft::is_finite(Complex<Real>{points->re.values[lane], points->im.values[lane]}))
        std::atomic_ref(*bindings_.not_finite) = 1;
    }
    if (sweep_.transform == Transform::real_forward) halve_spectrum(points);
    store(origin, lines, points, level);
  }

  template <int Parts, class Take>
  WEFT_HD void read(const LineOrigin& origin, Index lines, Take take) const {
    const LineOrigin& step = sweep_.batch[0].step;
    const Real* first = reinterpret_cast<const Real*>(bindings_.address(sweep_.in)) + origin.in * Parts;
    read_lanes<V, Parts>({first, step.in, origin.read, step.read, lines, group_, sweep_.batch[1].step.in},
                         LoadMap(sweep_.load), samples_in_, take);
  }

  template <int Parts, class Give>
  WEFT_HD void write(const LineOrigin& origin, Index lines, V* level, Give give) const {
    if (level != nullptr) {
      const ops::Run kept = ops::kept_stores(sweep_.store, origin, samples_out_);
      for (Index i = kept.begin; i < kept.end; ++i) {
        for (int part = 0; part < Parts; ++part) level[i * Parts + part] = give(i, part);
      }
      return;
    }
    const LineOrigin& step = sweep_.batch[0].step;
    Real* first = reinterpret_cast<Real*>(bindings_.address(sweep_.out)) + origin.out * Parts;
    write_lanes<V, Parts>({first, step.out, origin.write, step.write, lines, group_, sweep_.batch[1].step.out},
                          StoreMap(sweep_.store), samples_out_, give);
  }

  [[gnu::noinline, gnu::flatten]] void load(const LineOrigin& origin, Index lines, Point* points) const {
    const Index length = length_;
    if (sweep_.fold) {
      read<1>(origin, lines, [&](Index i, int, const V& sample) {
        if (i < length) points[i].re = sample;
        if (i >= length) points[i - length] = ops::fold(points[i - length].re, sample, root(i - length));
      });
    } else if (loads_reals_) {
      V* reals = reinterpret_cast<V*>(sweep_.is_mapped ? points + tables_.stages.room : points);
      const bool spreads = !in_pairs_ && !sweep_.is_mapped;
      read<1>(origin, lines,
              [=, spacing = spreads ? 2 : 1](Index i, int, const V& sample) { reals[i * spacing] = sample; });
      for (Index i = 0; spreads && i < length; ++i) points[i].im = V(0.0);
      if (!sweep_.is_mapped) return;
      const auto blend = blender(*call_.before, reals);
      for (Index i = 0, count = std::ssize(call_.before->sources); i < count; ++i)
        reinterpret_cast<V*>(points)[i] = blend(i, 0);
    } else {
      const V sign(ops::conjugates_loads(sweep_) || sweep_.transform == Transform::real_inverse ? -1.0 : 1.0);
      read<2>(origin, lines, [&](Index i, int part, const V& value) {
        (part == 0 ? points[i].re : points[i].im) = part == 0 ? value : value * sign;
      });
      if (sweep_.conjugate_loads_from != 0)
        conjugate(points, tables_.in_order, {std::max<Index>(sweep_.conjugate_loads_from - origin.read, 0), length});
    }
  }

  [[gnu::noinline, gnu::flatten]] void store(const LineOrigin& origin, Index lines, Point* points, V* level) const {
    if (sweep_.is_mapped)
      return write<1>(origin, lines, level, blender(*call_.after, reinterpret_cast<const V*>(points)));
    const int* places = tables_.places.data();
    const V scale(sweep_.scale);
    for (Index i = 0; sweep_.unfold && i < length_; ++i)
      points[places[i]] = ops::unfold(conj(points[places[i]]), root(i));
    if (sweep_.unfold || sweep_.transform == Transform::real_inverse) {
      return write<1>(origin, lines, level,
                      [&, reals = reinterpret_cast<const V*>(points), at = tables_.real_places.data()](Index i, int) {
                        return reals[at[i]] * scale;
                      });
    }
    const bool is_conjugate = sweep_.transform == Transform::inverse || sweep_.transform == Transform::convolve;
    if (sweep_.twiddle.exponent == Twiddle::Exponent::product)
      twiddle(origin, lines, points, is_conjugate != sweep_.twiddle.conjugate);
    conjugate(points, tables_.places, {sweep_.conjugate_stores_from, samples_out_});
    const V imaginary_scale = is_conjugate ? -scale : scale;
    write<2>(origin, lines, level, [&](Index i, int part) {
      return part == 0 ? points[places[i]].re * scale : points[places[i]].im * imaginary_scale;
    });
  }

  WEFT_HD static auto blender(const Blends& blends, const V* reals) {
    return [reals, sources = blends.sources.data(), weights = LaneTransform<V>::entries(blends.weights)](Index i, int) {
      return reals[sources[i][0]] * V(weights[i].re) + reals[sources[i][1]] * V(weights[i].im);
    };
  }

  WEFT_HD static void conjugate(Point* points, const std::vector<int>& places, ops::Run samples) {
    for (Index i = samples.begin; i < samples.end; ++i) points[places[i]].im = -points[places[i]].im;
  }

  /// The spectrum of samples taken in pairs, and the half spectrum of those samples, each follow from the other by this
  /// step on frequencies k and `length_` - k.
  WEFT_HD Complex<Point> untangle(const Point& low, const Point& high, Index k) const {
    const Point even = low + conj(high);
    const Point odd = ops::rotate<1, 4>(low - conj(high)) * root(2 * k);
    return {even + odd, conj(even - odd)};
  }

  /// Leaves the half spectrum of the real samples at the places.
  WEFT_HD void halve_spectrum(Point* points) const {
    const Point first = *points;
    const int* places = tables_.places.data();
    if (!in_pairs_) {
      points->im = V(0.0);
      for (Index k = 1; 2 * k < length_; ++k) {
        if (places[k] >= tables_.kept) points[places[k]] = conj(points[places[length_ - k]]);
      }
      return;
    }
    points[0] = {first.re + first.im, V(0.0)};
    points[length_] = {first.re - first.im, V(0.0)};
    for (Index k = 1; 2 * k <= length_; ++k) {
      const auto [low, high] = untangle(points[places[k]], points[places[length_ - k]], k);
      points[places[k]] = low * V(0.5);
      points[places[length_ - k]] = high * V(0.5);
    }
  }

  /// From the conjugate of a half spectrum to the points whose forward transform holds the real samples. Pairs are also
  /// multiplied by i, which exchanges their parts where the last conjugation would negate one.
  WEFT_HD void complete_spectrum(Point* points) const {
    if (!in_pairs_) {
      points->im = V(0.0);
      for (Index k = 1; 2 * k < length_; ++k) points[length_ - k] = conj(points[k]);
      return;
    }
    points[0] = {points[0].re - points[length_].re, points[0].re + points[length_].re};
    for (Index k = 1; 2 * k <= length_; ++k) {
      const auto [low, high] = untangle(points[k], points[length_ - k], k);
      points[k] = {-low.im, low.re};
      points[length_ - k] = {-high.im, high.re};
    }
  }

  /// Each factor is the product of two that are looked up, one for a run of samples and one for a place in it.
  WEFT_HD void twiddle(const LineOrigin& origin, Index lines, Point* points, bool conjugate) const {
    constexpr Index kLongestRun = 32;
    const auto factors = [&](Index sample) {
      Point lanes{V(0.0), V(0.0)};
      for (Index lane = 0; lane < lines; ++lane) {
        const Complex<Real> factor =
            call_.twiddles.power<Real>(sample * (origin.column + lane * sweep_.batch[0].step.column));
        lanes.re.values[lane] = factor.re;
        lanes.im.values[lane] = conjugate ? -factor.im : factor.im;
      }
      return lanes;
    };
    const Index run = std::min(samples_out_ < 512 ? kLongestRun / 2 : kLongestRun, samples_out_);
    std::array<Point, kLongestRun> within;
    for (Index i = 0; i < run; ++i) within[i] = factors(i);
    const int* places = tables_.places.data();
    for (Index start = 0; start < samples_out_; start += run) {
      const Point shared = factors(start);
      for (Index i = start; i < std::min(start + run, samples_out_); ++i)
        points[places[i]] = points[places[i]] * (shared * within[i - start]);
    }
  }

  [[gnu::noinline, gnu::flatten]] void multiply(const LineOrigin& origin, Index lines, const Point* spectrum,
                                                Point* product) const {
    const auto* filter = reinterpret_cast<const Complex<Real>*>(bindings_.address(sweep_.filter)) + origin.filter;
    const Index length = length_;
    const Index stride = sweep_.filter_stride;
    const Index step = sweep_.batch[0].step.filter;
    const int* places = (sweep_.filters_loads ? tables_.in_order : tables_.places).data();
    const Index group_step = lines > group_ ? sweep_.batch[1].step.filter : 0;
    if (step == 0 && group_step == 0) {
      for (Index k = 0; k < length; ++k) product[k] = conj(spectrum[places[k]] * spread<V>(filter[k * stride]));
      return;
    }
    V re(0.0);
    read_lanes<V, 2>({&filter->re, step, 0, 0, lines, group_, group_step}, {stride, length, 0, length, length}, length,
                     [&](Index i, int part, const V& value) {
                       if (part == 0) re = value;
                       if (part != 0) product[i] = conj(spectrum[places[i]] * Point{re, value});
                     });
  }

  const LaneCall& call_;
  const Sweep& sweep_;
  const LaneTables& tables_;
  const Bindings& bindings_;
  LaneTransform<V> transform_;
  Index length_;  ///< of the complex transform
  Index samples_in_;
  Index samples_out_;
  Index group_;    ///< the most lines of a bundle that lie along the fastest batch axis
  bool in_pairs_;  ///< each point is two neighbouring real samples
  bool loads_reals_;
  const Complex<Real>* roots_;
};

template <int Bytes>
[[gnu::flatten]] void run_lanes(const LaneCall& call, const Bindings& bindings) {
  if (call.sweep.precision == Precision::float32) {
    LaneChain<Lanes<float, Bytes>>(call, bindings).run();
  } else {
    LaneChain<Lanes<double, Bytes>>(call, bindings).run();
  }
}

}  // namespace weft::cpu
