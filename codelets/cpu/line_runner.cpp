#include "cpu/line_runner.hpp"

#include <array>
#include <atomic>

#include "cpu/frames.hpp"
#include "cpu/strided_loop.hpp"
#include "cpu/vectorised.hpp"

namespace weft::cpu {
namespace {

/// Runs the chain of steps on one bundle after another.
template <class Real>
class Chain {
 public:
  using Point = Complex<Real>;

  Chain(const LineRunner& runner, const Bindings& bindings)
      : runner_(runner),
        sweep_(runner.sweep),
        bindings_(bindings),
        current_(bindings.work),
        spare_(bindings.work + runner.layout.buffer_bytes) {}

  void run(const Bundle& bundle) {
    load(bundle);
    if (sweep_.filters_loads) multiply(bundle);
    if (runner_.first != nullptr) transform(*runner_.first);
    if (runner_.second != nullptr) {
      multiply(bundle);
      transform(*runner_.second);
    }
    // A NaN or an infinity anywhere in a line reaches every one of its results.
    for (Index line = 0; sweep_.check_finite && line < bundle.lines; ++line) {
      if (!weft::is_finite(*points(current_).at(0, line))) std::atomic_ref(*bindings_.not_finite) = 1;
    }
    store(bundle);
  }

 private:
  Frames<Real> reals(std::byte* buffer) const { return {reinterpret_cast<Real*>(buffer), runner_.layout.reals}; }
  Frames<Point> points(std::byte* buffer) const { return {reinterpret_cast<Point*>(buffer), runner_.layout.points}; }

  template <class Visit>
  void for_each(ops::Run samples, const Bundle& bundle, Visit visit) const {
    for_each_sample(points(current_).interleaved(), samples, bundle.lines, visit);
  }

  template <class Sample>
  void gather_into(const Frames<Sample>& frames, const Bundle& bundle) const {
    const std::byte* in = bindings_.address(sweep_.in);
    if (sweep_.in.type == frame_type_in(sweep_)) {
      gather(sweep_, reinterpret_cast<const Sample*>(in), bundle, frames);
    } else {
      gather_converting(frames, bundle);
    }
  }

  /// Out of line, so that the many element types are not compiled once for each kind of processor.
  template <class Sample>
  [[gnu::noinline]] void gather_converting(const Frames<Sample>& frames, const Bundle& bundle) const {
    ops::with_elements(sweep_.in.type, bindings_.address(sweep_.in),
                       [&](const auto* in) { gather(sweep_, in, bundle, frames); });
  }

  /// Conjugates each line from sample `from - line * step` on.
  void conjugate(Index from, Index step, Index samples, const Bundle& bundle) const {
    const Frames<Point> frames = points(current_);
    if (from >= samples + bundle.lines * step) return;
    for_each({0, samples}, bundle, [=](Index i, Index line, auto place) {
      if (i >= from - line * step) *place(frames) = conj(*place(frames));
    });
  }

  void load(const Bundle& bundle) {
    if (is_complex(frame_type_in(sweep_))) {
      gather_into(points(current_), bundle);
      conjugate(sweep_.conjugate_loads_from - bundle.origin.read, bundle.step.read, samples_in(sweep_), bundle);
      return;
    }
    gather_into(reals(current_), bundle);
    if (!sweep_.fold) return;
    const Frames<Real> low = reals(current_);
    const Frames<Real> high{low.at(sweep_.length, 0), low.strides};
    const Frames<Point> folded = points(spare_);
    const auto* twist = static_cast<const Point*>(runner_.twist);
    for_each({0, sweep_.length}, bundle,
             [=](Index i, Index, auto place) { *place(folded) = ops::fold(*place(low), *place(high), twist[i]); });
    std::swap(current_, spare_);
  }

  void transform(const FftwPlan& plan) {
    plan.run(current_, spare_);
    std::swap(current_, spare_);
  }

  void multiply(const Bundle& bundle) const {
    const Frames<Point> frames = points(current_);
    const Frames<const Point> filter{
        reinterpret_cast<const Point*>(bindings_.address(sweep_.filter)) + bundle.origin.filter,
        {sweep_.filter_stride, bundle.step.filter}};
    if ((frames.interleaved() ? filter.strides.line : filter.strides.sample) == 1) {
      for_each({0, sweep_.length}, bundle,
               [=](Index, Index, auto place) { *place(frames) = *place(frames) * *place(filter); });
    } else {
      for_each({0, sweep_.length}, bundle,
               [=](Index i, Index line, auto place) { *place(frames) = *place(frames) * *filter.at(i, line); });
    }
  }

  /// From sample `start` on, the exponent grows by a fixed pace, and in a chirp also by the square of the distance. So
  /// each factor is a product of one for its run of samples, one for its place in the run, and perhaps the chirp's own.
  void twiddle(Point* first, Index start, Index count, Index column) const {
    constexpr Index kRun = 32;
    const ops::Roots& roots = runner_.twiddles;
    const bool is_chirp = sweep_.twiddle.exponent == Twiddle::Exponent::square;
    const Index pace = is_chirp ? 2 * (start + column) : column;
    const Index exponent = ops::twiddle_exponent(sweep_.twiddle, start, column);
    const Real sign = sweep_.twiddle.conjugate ? -1 : 1;
    std::array<Point, kRun> within;
    for (Index i = 0; i < std::min(count, kRun); ++i) within[i] = roots.power<Real>(i * pace % roots.modulus);
    const Index stride = runner_.layout.points.sample;
    for (Index run = 0; run < count; run += kRun) {
      const Point shared = roots.power<Real>((exponent + run * pace) % roots.modulus);
      const Point* chirp = static_cast<const Point*>(runner_.chirp) + (is_chirp ? run : 0);
      Point* points = first + run * stride;
      for_each_strided<1>(static_cast<int>(std::min(count - run, kRun)), stride, [&](int i, Index at) {
        const Point factor = is_chirp ? shared * within[i] * chirp[i] : shared * within[i];
        points[at] = points[at] * Point{factor.re, sign * factor.im};
      });
    }
  }

  void store(const Bundle& bundle) {
    std::byte* out = bindings_.address(sweep_.out);
    const Frames<Point> frames = points(current_);
    if (sweep_.unfold) {
      const Frames<Real> low = reals(spare_);
      const Frames<Real> high{low.at(sweep_.length, 0), low.strides};
      const auto* twist = static_cast<const Point*>(runner_.twist);
      for_each({0, sweep_.length}, bundle, [=](Index i, Index, auto place) {
        const Point pair = ops::unfold(*place(frames), twist[i]);
        *place(low) = pair.re;
        *place(high) = pair.im;
      });
      std::swap(current_, spare_);
    }
    if (!is_complex(frame_type_out(sweep_))) {
      return scatter<Real>(sweep_, reals(current_), bundle, reinterpret_cast<Real*>(out));
    }
    for (Index line = 0; sweep_.twiddle.exponent != Twiddle::Exponent::none && line < bundle.lines; ++line) {
      for (Index start = 0; start < samples_out(sweep_); start += LineRunner::kChirpPoints) {
        twiddle(frames.at(start, line), start, std::min(samples_out(sweep_) - start, LineRunner::kChirpPoints),
                bundle.origin.column + line * bundle.step.column);
      }
    }
    conjugate(sweep_.conjugate_stores_from, 0, samples_out(sweep_), bundle);
    if (is_complex(sweep_.out.type)) {
      scatter<Real>(sweep_, frames, bundle, reinterpret_cast<Point*>(out));
    } else {
      scatter<Real>(sweep_, frames, bundle, reinterpret_cast<Real*>(out));
    }
  }

  const LineRunner& runner_;
  const Sweep& sweep_;
  const Bindings& bindings_;
  std::byte* current_;
  std::byte* spare_;
};

template <class Real>
void run_bundles(const LineRunner& runner, const Bindings& bindings) {
  const BatchAxis& fastest = runner.sweep.batch[0];
  const Index rows = line_count(runner.sweep) / fastest.extent;
  Chain<Real> chain(runner, bindings);
  for (Index row = 0; row < rows; ++row) {
    const LineOrigin origin = ops::locate(runner.sweep, row, 1);
    for (Index first = 0; first < fastest.extent; first += runner.layout.lines) {
      chain.run({ops::advance(origin, fastest.step, first), fastest.step,
                 std::min(runner.layout.lines, fastest.extent - first)});
    }
  }
}

WEFT_VECTORISED void run_single(const LineRunner& runner, const Bindings& bindings) {
  run_bundles<float>(runner, bindings);
}

WEFT_VECTORISED void run_double(const LineRunner& runner, const Bindings& bindings) {
  run_bundles<double>(runner, bindings);
}

}  // namespace

void LineRunner::operator()(const Bindings& bindings) const {
  (sweep.precision == Precision::float32 ? run_single : run_double)(*this, bindings);
}

}  // namespace weft::cpu
