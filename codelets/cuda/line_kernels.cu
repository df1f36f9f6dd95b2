#include "cuda/chunk_walk.cuh"

namespace weft::cuda {
namespace {

template <class Real>
__device__ __noinline__ Complex<Real> load_converting(DType type, const void* data, Index index) {
  return ops::with_elements(type, data, [=](const auto* elements) { return ops::to_complex<Real>(elements[index]); });
}

template <class Real>
__global__ void gather_kernel(const __grid_constant__ ChunkWalk walk, ops::Roots twist, DType real_type,
                              DType complex_type, const void* __restrict__ in, void* __restrict__ frames) {
  const Sweep& sweep = walk.sweep;
  const bool real_frames = sweep.transform == Transform::real_forward;
  walk(real_frames, [&](const LineOrigin& origin, bool exists, Index sample, Index slot) {
    const auto load = [&](Index at) -> Complex<Real> {
      const Index source = exists ? ops::source_index(sweep.load, origin.read + at) : -1;
      if (source < 0) return {};
      const Index index = origin.in + source * sweep.load.stride;
      if (sweep.in.type == real_type) return {static_cast<const Real*>(in)[index], 0};
      if (sweep.in.type == complex_type) return static_cast<const Complex<Real>*>(in)[index];
      return load_converting<Real>(sweep.in.type, in, index);
    };
    Complex<Real> value = load(sample);
    if (sweep.fold) {
      value = ops::fold(value.re, load(sample + sweep.length).re, twist.power<Real>(sample));
    } else if (origin.read + sample >= sweep.conjugate_loads_from) {
      value = conj(value);
    }
    if (lacks_imaginary_part(sweep, sample)) value.im = 0;
    if (real_frames) {
      static_cast<Real*>(frames)[slot] = value.re;
    } else {
      static_cast<Complex<Real>*>(frames)[slot] = value;
    }
  });
}

template <class Real>
__global__ void multiply_kernel(const __grid_constant__ ChunkWalk walk, const void* __restrict__ filter,
                                void* __restrict__ frames) {
  walk(false, [&](const LineOrigin& origin, bool, Index sample, Index slot) {
    Complex<Real>& point = static_cast<Complex<Real>*>(frames)[slot];
    point = point * static_cast<const Complex<Real>*>(filter)[origin.filter + sample * walk.sweep.filter_stride];
  });
}

template <class Real>
__global__ void scatter_kernel(const __grid_constant__ ChunkWalk walk, SweepTables tables, bool complex_out,
                               const void* __restrict__ frames, void* __restrict__ out, int* not_finite) {
  const Sweep& sweep = walk.sweep;
  const bool real_frames = sweep.transform == Transform::real_inverse;
  walk(real_frames, [&](const LineOrigin& origin, bool exists, Index sample, Index slot) {
    if (!exists) return;
    const auto store = [&](Index at, Complex<Real> result) {
      if (at < sweep.store.skip || origin.write + at >= sweep.store.end) return;
      const Index index = origin.out + (origin.write + at) * sweep.store.stride;
      if (complex_out) {
        static_cast<Complex<Real>*>(out)[index] = result;
      } else {
        static_cast<Real*>(out)[index] = result.re;
      }
    };
    Complex<Real> value = real_frames ? Complex<Real>{static_cast<const Real*>(frames)[slot], 0}
                                      : static_cast<const Complex<Real>*>(frames)[slot];
    if (sweep.check_finite && sample == 0 && !weft::is_finite(value)) *not_finite = 1;
    value = value * static_cast<Real>(sweep.scale);
    if (sweep.unfold) {
      value = ops::unfold(value, tables.twist.power<Real>(sample));
      store(sample + sweep.length, {value.im, 0});
    }
    if (sweep.twiddle.exponent != Twiddle::Exponent::none) {
      value = value * ops::twiddle_factor<Real>(sweep.twiddle, tables.twiddles, sample, origin.column);
    }
    store(sample, sample >= sweep.conjugate_stores_from ? conj(value) : value);
  });
}

/// One thread for each line. Of two lines at opposite frequencies, the earlier mends both.
template <class Real>
__global__ void hermitian_kernel(const __grid_constant__ Sweep sweep, IoAxis slow, IoAxis fast, Index lines,
                                 void* spectrum) {
  const Index line = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (line >= lines) return;
  const Index column = line % fast.extent;
  const Index row = line / fast.extent % slow.extent;
  const Index own = row * slow.in + column * fast.in;
  const Index opposite = (slow.extent - row) % slow.extent * slow.in + (fast.extent - column) % fast.extent * fast.in;
  if (opposite < own) return;
  auto* plane = static_cast<Complex<Real>*>(spectrum) +
                ops::locate(sweep, static_cast<std::uint64_t>(line / fast.extent / slow.extent)).in;
  for (int left = sweep.length % 2 == 0 ? 2 : 1; left > 0; --left, plane += sweep.length / 2 * sweep.load.stride) {
    const Complex<Real> mean = plane[own] * Real(0.5) + conj(plane[opposite]) * Real(0.5);
    plane[own] = mean;
    plane[opposite] = conj(mean);
  }
}

bool is_single(const Sweep& sweep) { return sweep.precision == Precision::float32; }

}  // namespace

void gather(const Sweep& sweep, const LineChunk& chunk, const SweepTables& tables, void* frames,
            const Bindings& bindings) {
  const ChunkWalk walk(sweep, chunk, sweep.fold ? sweep.length : samples_in(sweep), loads_columns(sweep));
  if (is_plain(sweep)) return gather_plain(walk, frames, bindings);
  launch(is_single(sweep) ? gather_kernel<float> : gather_kernel<double>, walk.blocks(), bindings.stream, walk,
         tables.twist, real_type(sweep.precision), complex_type(sweep.precision), bindings.address(sweep.in), frames);
}

void multiply(const Sweep& sweep, const LineChunk& chunk, void* frames, const Bindings& bindings) {
  const ChunkWalk walk(sweep, chunk, sweep.length, false);
  launch(is_single(sweep) ? multiply_kernel<float> : multiply_kernel<double>, walk.blocks(), bindings.stream, walk,
         bindings.address(sweep.filter), frames);
}

void scatter(const Sweep& sweep, const LineChunk& chunk, const SweepTables& tables, const void* frames,
             const Bindings& bindings) {
  const ChunkWalk walk(sweep, chunk, sweep.unfold ? sweep.length : samples_out(sweep), stores_columns(sweep));
  if (is_plain(sweep)) return scatter_plain(walk, frames, bindings);
  launch(is_single(sweep) ? scatter_kernel<float> : scatter_kernel<double>, walk.blocks(), bindings.stream, walk,
         tables, is_complex(sweep.out.type), frames, bindings.address(sweep.out), bindings.not_finite);
}

void make_hermitian(const DirectCall& call, const Bindings& bindings) {
  const IoAxis slow = call.axes.size() > 2 ? call.axes[0] : IoAxis{};
  const IoAxis fast = call.axes.size() > 1 ? call.axes[call.axes.size() - 2] : IoAxis{};
  const Index lines = line_count(call.sweep) * slow.extent * fast.extent;
  launch(is_single(call.sweep) ? hermitian_kernel<float> : hermitian_kernel<double>, ceil_div(lines, kThreads),
         bindings.stream, call.sweep, slow, fast, lines, bindings.address(call.sweep.in));
}

}  // namespace weft::cuda
