#include <fftw3.h>

#include <cstring>

#include "bench/parallel.hpp"
#include "bench/peers.hpp"

namespace weft::cli::bench {
namespace {

constexpr Index kGrain = 1 << 16;

template <class Real>
void multiply_pairs(void* spectrum, const void* filter, Index count) {
  auto* a = static_cast<Real*>(spectrum);
  const auto* b = static_cast<const Real*>(filter);
  in_parallel(count, kGrain, [=](Index begin, Index end) {
    for (Index i = 2 * begin; i < 2 * end; i += 2) {
      const Real re = a[i] * b[i] - a[i + 1] * b[i + 1];
      a[i + 1] = a[i] * b[i + 1] + a[i + 1] * b[i];
      a[i] = re;
    }
  });
}

template <class Real>
void scale_reals(void* data, Index bytes, double factor) {
  in_parallel(bytes / static_cast<Index>(sizeof(Real)), kGrain, [=](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) static_cast<Real*>(data)[i] *= static_cast<Real>(factor);
  });
}

void reframe_rows(const Framing& framing, Index width, const std::byte* from, std::byte* to) {
  const AxisFraming& x = framing.x;
  in_parallel(framing.z.to * framing.y.to, kGrain / x.to + 1, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Index source = framing.source_row(row / framing.y.to, row % framing.y.to);
      for (Index i = 0, run = 0; i < x.to; i += run) {
        const Index column = source < 0 ? -1 : extended(i + x.shift, x.from, framing.boundary);
        run = column < 0 ? x.to - i : column == i + x.shift ? std::min(x.to - i, x.from - column) : 1;
        std::byte* target = to + (row * x.to + i) * width;
        column < 0 ? std::memset(target, 0, run * width)
                   : std::memcpy(target, from + (source + column) * width, run * width);
      }
    }
  });
}

class Fftw final : public Library {
 public:
  void* allocate(Index bytes) override { return arrays_.emplace_back(Dims{bytes}, DType::uint8).view().data; }

  Contender transform(const Case& job, void* in, void* out) override {
    const Dims in_strides = c_strides(job.in_shape());
    const Dims out_strides = c_strides(job.out_shape());
    std::vector<fftw_iodim64> axes;
    std::vector<fftw_iodim64> batch;
    for (const Index axis : job.axes()) axes.push_back({job.shape[axis], in_strides[axis], out_strides[axis]});
    for (int axis = 0; axis < job.shape.size(); ++axis) {
      if (!job.axes().contains(axis)) batch.push_back({job.shape[axis], in_strides[axis], out_strides[axis]});
    }
    const auto make = [&](auto* real, auto* pair, auto start_threads, auto set_threads, auto complex, auto from_real,
                          auto to_real, auto execute, auto destroy) -> Contender {
      using RealPointer = decltype(real);
      using PairPointer = decltype(pair);
      const auto plan_with = [&](auto planner, auto source, auto target, auto... sign) {
        return planner(static_cast<int>(axes.size()), axes.data(), static_cast<int>(batch.size()), batch.data(), source,
                       target, sign..., FFTW_MEASURE);
      };
      start_threads();
      set_threads(job.in_bytes() < (1 << 17) ? 1 : usable_cores());
      auto* plan =
          job.kind == FftKind::rfft ? plan_with(from_real, static_cast<RealPointer>(in), static_cast<PairPointer>(out))
          : job.kind == FftKind::irfft ? plan_with(to_real, static_cast<PairPointer>(in), static_cast<RealPointer>(out))
                                       : plan_with(complex, static_cast<PairPointer>(in), static_cast<PairPointer>(out),
                                                   job.is_inverse() ? 1 : -1);
      if (plan == nullptr) return nullptr;
      return [execute, owner = std::shared_ptr<std::remove_pointer_t<decltype(plan)>>(plan, destroy)] {
        execute(owner.get());
      };
    };
    if (job.precision == Precision::float32) {
      return make(static_cast<float*>(nullptr), static_cast<fftwf_complex*>(nullptr), fftwf_init_threads,
                  fftwf_plan_with_nthreads, fftwf_plan_guru64_dft, fftwf_plan_guru64_dft_r2c, fftwf_plan_guru64_dft_c2r,
                  fftwf_execute, fftwf_destroy_plan);
    }
    return make(static_cast<double*>(nullptr), static_cast<fftw_complex*>(nullptr), fftw_init_threads,
                fftw_plan_with_nthreads, fftw_plan_guru64_dft, fftw_plan_guru64_dft_r2c, fftw_plan_guru64_dft_c2r,
                fftw_execute, fftw_destroy_plan);
  }

  Contender scale(const Case& job, void* out, double factor) override {
    const auto apply = job.precision == Precision::float32 ? scale_reals<float> : scale_reals<double>;
    return [=, bytes = job.out_bytes()] { apply(out, bytes, factor); };
  }

  Contender multiply(const Case& forward, void* spectrum, const void* filter) override {
    const auto apply = forward.precision == Precision::float32 ? multiply_pairs<float> : multiply_pairs<double>;
    return [=, count = forward.out_shape().product()] { apply(spectrum, filter, count); };
  }

  Contender reframe(const Framing& framing, DType type, const void* from, void* to) override {
    return [=] {
      reframe_rows(framing, static_cast<Index>(size_of(type)), static_cast<const std::byte*>(from),
                   static_cast<std::byte*>(to));
    };
  }

  Contender copy(const void* from, void* to, Index bytes) override {
    return [=] {
      in_parallel(bytes, 16 * kGrain, [=](Index begin, Index end) {
        std::memcpy(static_cast<std::byte*>(to) + begin, static_cast<const std::byte*>(from) + begin, end - begin);
      });
    };
  }

  void finish() override {}
  [[nodiscard]] bool reaches(Location location) const override { return location.kind != Location::Kind::gpu; }

 private:
  std::vector<Array> arrays_;
};

}  // namespace

std::shared_ptr<Library> make_fftw() { return std::make_shared<Fftw>(); }

}  // namespace weft::cli::bench
