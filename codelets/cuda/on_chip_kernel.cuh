// The fused kernel. It is generic in everything but the length and the precision, which keeps the family small.
#pragma once

#include "cuda/on_chip_transform.cuh"
#include "ops/line.hpp"
#include "ops/pointwise.hpp"

namespace weft::cuda {

/// Where one line of a block lies. Worked out once and kept in shared memory, to spare registers.
struct alignas(16) LinePlace {
  Index in;   ///< the element that frame sample 0 would be, were it in the direct run
  Index out;  ///< likewise
  Index filter;
  Index read = kNever;  ///< unless some samples need converting or the boundary rule
  Index line_in;
  int direct_begin;
  unsigned direct_count;
  unsigned kept_begin;
  unsigned kept_count;
  unsigned exponent;  ///< of the twiddle of sample 0
  unsigned exponent_step;
  /// Where the boundary rule takes each end of the frame from one straight run of the line, sample i before the direct
  /// run is sample `low + slope * i` of it, and one after it likewise. From `live` on they are zero.
  int low;
  int high;
  int slope;
  int live = 0;  ///< 0 unless that is so
};
static_assert(sizeof(LinePlace) <= kOnChipLineBytes);

/// Sets the members for the boundary rule, if they can describe it.
__device__ __forceinline__ void straighten_edges(LinePlace& place, const LoadMap& map, Index read, ops::Run direct,
                                                 Index samples) {
  const Index live = ops::clamped(map.end - read, direct.end, samples);
  const int slope = map.boundary == Boundary::wrap ? 1 : map.boundary == Boundary::nearest ? 0 : -1;
  const auto straighten = [&](Index begin, Index end, int& base) {
    if (begin >= end) return true;
    const auto base_at = [&](Index i) { return ops::source_index(map, read + i) + map.first - read - slope * i; };
    const Index first = base_at(begin);
    base = static_cast<int>(first);
    return first == base_at(end - 1) && first > -(1 << 30) && first < 1 << 30;
  };
  if (map.spacing != 1 || read + live > map.end || !straighten(0, direct.begin, place.low) ||
      !straighten(direct.end, live, place.high))
    return;
  place.read = kNever;
  place.slope = slope;
  place.live = static_cast<int>(live);
}

/// The whole block waits for this, so a sweep that only transforms takes a short cut.
__device__ __forceinline__ LinePlace place_line(const OnChipArguments& arguments, unsigned line, unsigned length) {
  const Sweep& sweep = arguments.sweep;
  const unsigned row = line / arguments.row_length;
  const unsigned column = line - row * arguments.row_length;
  if (row >= arguments.rows || column >= sweep.batch[0].extent) return {};
  const auto locate = [&] { return ops::advance(ops::locate(sweep, row, 1), sweep.batch[0].step, column); };
  if (arguments.is_plain) {
    const LineOrigin origin = locate();
    return {origin.in, origin.out, 0, kNever, 0, 0, length, 0, length};
  }
  const LineOrigin origin = locate();
  const Index samples = sweep.fold ? 2 * length : length;
  const ops::Run direct = ops::direct_loads(sweep.load, origin, samples);
  const ops::Run kept = ops::kept_stores(sweep.store, origin, sweep.unfold ? 2 * length : length);
  const bool indirect =
      arguments.converts || (sweep.load.boundary != Boundary::zero && direct.end - direct.begin < samples);
  LinePlace place{origin.in + (origin.read - sweep.load.first) * sweep.load.stride,
                  origin.out + origin.write * sweep.store.stride,
                  origin.filter,
                  indirect ? origin.read : kNever,
                  origin.in,
                  static_cast<int>(direct.begin),
                  arguments.converts ? 0U : static_cast<unsigned>(direct.end - direct.begin),
                  static_cast<unsigned>(kept.begin),
                  static_cast<unsigned>(kept.end - kept.begin)};
  if (indirect && !arguments.converts) straighten_edges(place, sweep.load, origin.read, direct, samples);
  if (const Twiddle& twiddle = sweep.twiddle; twiddle.exponent != Twiddle::Exponent::none) {
    const Index factor = twiddle.conjugate ? -origin.column : origin.column;
    place.exponent = ops::modulo(factor * (origin.write * twiddle.scale + twiddle.shift), twiddle.modulus);
    place.exponent_step = ops::modulo(factor * sweep.store.spacing * twiddle.scale, twiddle.modulus);
  }
  return place;
}

/// A miss brings 256 bytes into the cache. The blocks of the neighbouring columns want the rest a moment later, and
/// the memory gives it far more cheaply now.
template <class Real>
__device__ __forceinline__ Complex<Real> load_widely(const Complex<Real>& sample) {
  Complex<Real> value;
  if constexpr (sizeof(Real) == 4) {
    asm volatile("ld.global.L2::256B.v2.f32 {%0, %1}, [%2];" : "=f"(value.re), "=f"(value.im) : "l"(&sample));
  } else {
    asm volatile("ld.global.L2::256B.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(&sample));
  }
  return value;
}

/// Puts a thread's samples outside the direct run into shared memory, from where it can index them at compile time.
template <class Real>
__device__ __noinline__ void load_indirect(const OnChipArguments& arguments, const LinePlace& place, int first,
                                           int threads, Complex<Real>* line) {
  const Sweep& sweep = arguments.sweep;
  const auto length = static_cast<int>(sweep.length);
  ops::with_elements(sweep.in.type, arguments.in, [&](const auto* in) {
#pragma unroll 1
    for (int i = first; i < (sweep.fold ? 2 * length : length); i += threads) {
      if (static_cast<unsigned>(i - place.direct_begin) < place.direct_count) continue;
      const Index source = ops::source_index(sweep.load, place.read + i * sweep.load.spacing);
      const Complex<Real> value =
          source < 0 ? Complex<Real>{} : ops::to_complex<Real>(in[place.line_in + source * sweep.load.stride]);
      if (i < length) {
        line[i] = value;
      } else {
        line[i - length].im = value.re;
      }
    }
  });
}

/// Calls `visit(m, element)` for each of a thread's samples, Threads apart, that lies in a run of `count` which began
/// `into_run` samples before the first.
template <int Samples, int Threads, class Element, class Visit>
__device__ __forceinline__ void for_each_in_run(Element* first, Index stride, unsigned into_run, unsigned count,
                                                Visit visit) {
#pragma unroll
  for (int m = 0; m < Samples; ++m, first += Threads * stride) {
    if (into_run + m * Threads < count) visit(m, *first);
  }
}

/// Real rows are the common case, and their addresses are then constants.
template <int Samples, int Threads, class Real, class Visit>
__device__ __forceinline__ void for_each_real(Real* first, Index stride, unsigned into_run, unsigned count,
                                              Visit visit) {
  if (stride == 1) {
    for_each_in_run<Samples, Threads>(first, 1, into_run, count, visit);
  } else {
    for_each_in_run<Samples, Threads>(first, stride, into_run, count, visit);
  }
}

/// As `for_each_in_run`, for the live samples of a line whose edges are straight. `line` is its sample 0.
template <int Samples, int Threads, class Element, class Visit>
__device__ __forceinline__ void for_each_live(const Element* line, Index stride, const LinePlace& place, int t,
                                              Visit visit) {
  const int begin = place.direct_begin;
  const int end = begin + static_cast<int>(place.direct_count);
  const int low = place.low, high = place.high, slope = place.slope, live = place.live;
#pragma unroll
  for (int m = 0; m < Samples; ++m) {
    const int i = t + m * Threads;
    if (i < live) visit(m, line[(i >= begin && i < end ? i : (i < begin ? low : high) + slope * i) * stride]);
  }
}

template <int Length, int Points, class Real>
__device__ __forceinline__ void load(Complex<Real> (&v)[Points], const OnChipArguments& arguments,
                                     const LinePlace& place, unsigned t, Complex<Real>* line) {
  constexpr int kThreads = Length / Points;
  const Sweep& sweep = arguments.sweep;
  if (place.read != kNever) {
    load_indirect(arguments, place, t, kThreads, line);
#pragma unroll
    for (int m = 0; m < Points; ++m) v[m] = line[t + m * kThreads];
  } else {
#pragma unroll
    for (int m = 0; m < Points; ++m) v[m] = {};
  }
  const Index stride = sweep.load.stride * sweep.load.spacing;
  const Index first = place.in + t * stride;
  const unsigned into_run = t - place.direct_begin;
  if (sweep.fold) {
    const auto* in = static_cast<const Real*>(arguments.in);
    const auto take = [&](int m, const Real& sample) { (m < Points ? v[m % Points].re : v[m % Points].im) = sample; };
    if (place.live > 0) {
      for_each_live<2 * Points, kThreads>(in + place.in, stride, place, t, take);
    } else {
      for_each_real<2 * Points, kThreads>(in + first, stride, into_run, place.direct_count, take);
    }
    const Complex<Real> root = static_cast<const Complex<Real>*>(arguments.roots)[Length + t];
    unrolled<Points>([&](auto index) {
      constexpr int kM = decltype(index)::value;
      v[kM] = ops::fold(v[kM].re, v[kM].im, rotate<kM, 4 * Points>(root));
    });
    return;
  }
  const auto* in = static_cast<const Complex<Real>*>(arguments.in);
  const auto take = [&](int m, const Complex<Real>& sample) { v[m] = load_widely(sample); };
  if (place.live > 0) {
    for_each_live<Points, kThreads>(in + place.in, stride, place, t, take);
  } else {
    for_each_in_run<Points, kThreads>(in + first, stride, into_run, place.direct_count, take);
  }
  if (ops::conjugates_loads(sweep)) {
#pragma unroll
    for (int m = 0; m < Points; ++m) v[m] = conj(v[m]);
  }
}

/// The roots are computed, since neighbouring lines would gather them from all over a table. Every fourth starts from
/// an exact exponent, so that errors do not build up.
template <int Threads, int Points, class Real>
__device__ __forceinline__ void twiddle(Complex<Real> (&v)[Points], const LinePlace& place, unsigned t,
                                        unsigned modulus) {
  const auto add = [=](unsigned a, unsigned b) { return a + b >= modulus ? a + b - modulus : a + b; };
  const auto root = [=, unit = Real(-2) / modulus](unsigned exponent) {
    Complex<Real> result;
    sincospi(unit * static_cast<int>(exponent > modulus / 2 ? exponent - modulus : exponent), &result.im, &result.re);
    return result;
  };
  const unsigned step = std::uint64_t{place.exponent_step} * Threads % modulus;
  const unsigned twice = add(step, step);
  const Complex<Real> low[] = {root(step), root(twice), root(add(twice, step))};
  unsigned exponent = (place.exponent + std::uint64_t{place.exponent_step} * t) % modulus;
  Complex<Real> high;
#pragma unroll
  for (int m = 0; m < Points; ++m) {
    if (m % 4 == 0) {
      high = root(exponent);
      exponent = add(exponent, add(twice, twice));
    }
    v[m] = v[m] * (m % 4 == 0 ? high : high * low[(m + 3) % 4]);
  }
}

/// `v` holds unfolded samples. They go a few at a time, since there are no registers for all of the other operand.
template <int Threads, int Points, class Real>
__device__ __forceinline__ void store_through_epilogue(Complex<Real> (&v)[Points], const OnChipArguments& arguments,
                                                       Index first, Index stride, unsigned into_run, unsigned count) {
  constexpr int kGroup = Points % 16 == 0 || Points == 8 ? 16 : Points % 6 == 0 ? 12 : 10;
  const Real held = arguments.held == nullptr ? 0 : *static_cast<const Real*>(arguments.held);
  const Real* others = static_cast<const Real*>(arguments.other) + first;
  Real* out = static_cast<Real*>(arguments.out) + first;
#pragma unroll
  for (int start = 0; start < 2 * Points;
       start += kGroup, others += kGroup * Threads * stride, out += kGroup * Threads * stride) {
    Real group[kGroup] = {};
    for_each_in_run<kGroup, Threads>(others, stride, into_run + start * Threads, count,
                                     [&](int m, const Real& other) { group[m] = other; });
    ops::with_epilogue<Real>(arguments.epilogue, [&](auto functor) {
#pragma unroll
      for (int m = 0; m < kGroup; ++m) {
        const Complex<Real>& point = v[(start + m) % Points];
        ops::Element<Real> element{{start + m < Points ? point.re : point.im, 0}, {held, 0}, {group[m], 0}};
        functor(element);
        group[m] = element.value.re;
      }
    });
    for_each_in_run<kGroup, Threads>(out, stride, into_run + start * Threads, count,
                                     [&](int m, Real& sample) { sample = group[m]; });
  }
}

template <int Length, int Points, class Real>
__device__ __forceinline__ void store(Complex<Real> (&v)[Points], const OnChipArguments& arguments,
                                      const LinePlace& place, unsigned t) {
  constexpr int kThreads = Length / Points;
  const Sweep& sweep = arguments.sweep;
  const Index stride = sweep.store.stride * sweep.store.spacing;
  const Index first = place.out + t * stride;
  const unsigned into_run = t - place.kept_begin;
  const auto scale = static_cast<Real>(sweep.scale);
  if (sweep.check_finite && !weft::is_finite(v[0])) *arguments.not_finite = 1;
  if (sweep.unfold) {
    const Complex<Real> root = static_cast<const Complex<Real>*>(arguments.roots)[Length + t] * scale;
    unrolled<Points>([&](auto index) {
      constexpr int kM = decltype(index)::value;
      v[kM] = ops::unfold(conj(v[kM]), rotate<kM, 4 * Points>(root));
    });
    if (arguments.other != nullptr)
      return store_through_epilogue<kThreads>(v, arguments, first, stride, into_run, place.kept_count);
    for_each_real<2 * Points, kThreads>(
        static_cast<Real*>(arguments.out) + first, stride, into_run, place.kept_count,
        [&](int m, Real& sample) { sample = m < Points ? v[m % Points].re : v[m % Points].im; });
    return;
  }
  const Real imaginary_scale = sweep.transform == Transform::forward ? scale : -scale;
#pragma unroll
  for (int m = 0; m < Points; ++m) v[m] = {v[m].re * scale, v[m].im * imaginary_scale};
  if (sweep.twiddle.exponent != Twiddle::Exponent::none) twiddle<kThreads>(v, place, t, sweep.twiddle.modulus);
  for_each_in_run<Points, kThreads>(static_cast<Complex<Real>*>(arguments.out) + first, stride, into_run,
                                    place.kept_count, [&](int m, Complex<Real>& sample) { sample = v[m]; });
}

template <class Real, int Length, int Points, int ThreadLimit>
__global__ void __launch_bounds__(ThreadLimit, 1) sweep_on_chip(const __grid_constant__ OnChipArguments arguments) {
  constexpr int kThreads = Length / Points;
  extern __shared__ LinePlace places[];
  const unsigned lines = arguments.lines;
  auto* shared = reinterpret_cast<Complex<Real>*>(places + lines);
  if (threadIdx.x < lines) places[threadIdx.x] = place_line(arguments, blockIdx.x * lines + threadIdx.x, Length);
  __syncthreads();

  // Seats are worked out anew for each step. The compiler would otherwise hold all that follows from them in registers
  // throughout, and spill the points.
  const auto seat_for = [&](bool columns) {
    unsigned thread;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    return seat_among<kThreads>(thread, lines, columns);
  };
  Complex<Real> v[Points];
  const Seat loading = seat_for(arguments.loads_columns);
  load<Length>(v, arguments, places[loading.line], loading.thread, shared + loading.line * arguments.pitch);
#pragma unroll 1
  for (bool second = false;; second = true) {
    const Seat seat = seat_for(second ? arguments.stores_columns : arguments.loads_columns);
    if (second || arguments.sweep.filters_loads) {
      const Index stride = arguments.sweep.filter_stride;
      const auto* filter = static_cast<const Complex<Real>*>(arguments.filter) + places[seat.line].filter;
      filter += seat.thread * stride;
#pragma unroll
      for (int m = 0; m < Points; ++m, filter += kThreads * stride) v[m] = conj(v[m] * *filter);
    }
    transform<Length>(v, seat, seat_for(arguments.stores_columns), shared, arguments.pitch,
                      static_cast<const Complex<Real>*>(arguments.roots));
    if (second || arguments.sweep.transform != Transform::convolve) break;
  }
  const Seat storing = seat_for(arguments.stores_columns);
  store<Length>(v, arguments, places[storing.line], storing.thread);
}

}  // namespace weft::cuda
