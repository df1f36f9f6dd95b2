// Every length of the fused GPU kernel, in each of its roles.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numbers>

#include "jobs/rig.hpp"
#include "spec/on_chip.hpp"

namespace weft::test {
namespace {

/// Returns the plan's description.
std::string check_on(Location gpu, const Scenario& job) {
  Random random(1);
  const Grid samples = random_grid(job.in_shape, job.in_type, random);
  const Grid taps = random_grid(job.kernel_shape, job.kernel_type, random);
  const Placed in(job.in_shape, job.in_type, gpu);
  const Placed kernel(job.kernel_shape, job.kernel_type, gpu);
  const Placed out(job.out_shape, job.out_type, gpu);
  in.write(samples);
  kernel.write(taps);
  const Plan plan = plan_scenario(Runtime(rig_options()), job, in.array, kernel.array, out.array);
  INFO(job.text() << '\n' << plan.describe());
  plan.run();
  CHECK(job.error(out.read(), samples, taps) <= tolerance(precision_of(job.out_type)));
  return plan.describe();
}

/// Forward, multiply and inverse at exactly the length of `axis`, which the planner would choose for a convolution.
void check_cyclic_shift(Location gpu, const Dims& shape, int axis, DType type) {
  Random random(1);
  const Grid samples = random_grid(shape, type, random);
  const Index length = shape[axis];
  AxisVector ramp{axis};
  for (Index bin = 0; bin < length; ++bin) {
    const long double turn = static_cast<long double>(bin) / static_cast<long double>(length);
    ramp.values.emplace_back(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turn));
  }
  const Placed values(shape, type, gpu);
  values.write(samples);
  Runtime(rig_options())
      .plan(Pipeline().fft({{axis}}).multiply({ramp}).ifft({{axis}}), values.array, values.array)
      .run();
  INFO(to_string(shape) << ' ' << name_of(type));
  CHECK(relative_error(values.read(), convolve(samples, Grid({1, 1}, {1}), shape, {axis}, {-1}, Boundary::wrap)) <=
        tolerance(precision_of(type)));
}

}  // namespace

TEST_CASE("every fused length is right, as rows and as columns", "[fused]") {
  const Location gpu = require_gpu();
  const Precision precision = GENERATE(Precision::float32, Precision::float64);
  for (const OnChipLength& entry : kOnChipLengths) {
    const Index length = entry.length;
    for (const auto& [kind, shape, axis] : {std::tuple{Scenario::Kind::fft, Dims{3, length}, 1},
                                            {Scenario::Kind::ifft, Dims{length, 5}, 0},
                                            {Scenario::Kind::rfft, Dims{3, 2 * length}, 1},
                                            {Scenario::Kind::irfft, Dims{3, 2 * length}, 1}}) {
      // cuFFT cannot scale, so a transform that does is never given to it.
      Scenario job = Scenario::transform(kind, shape, {axis}, precision);
      job.norm = static_cast<int>(Norm::ortho);
      check_on(gpu, job);
    }
    check_cyclic_shift(gpu, {3, length}, 1, complex_type(precision));
    check_cyclic_shift(gpu, {length, 5}, 0, complex_type(precision));
    for (const DType type : {real_type(precision), complex_type(precision)}) {
      Scenario job;
      job.kind = Scenario::Kind::convolve;
      job.in_shape = {2, (is_complex(type) ? length : 2 * length) - 4};
      job.kernel_shape = {1, 5};
      job.in_type = job.kernel_type = job.out_type = type;
      job.axes = {1};
      job.boundary = Boundary::reflect;
      job.derive_convolution();
      check_on(gpu, job);
    }
  }
}

TEST_CASE("two axes of equal length agree with cuFFT when one kernel takes both", "[fused]") {
  const Location gpu = require_gpu();
  const auto [shape, type] =
      GENERATE(std::pair{Dims{97, 256, 256}, DType::complex64}, std::pair{Dims{26, 360, 360}, DType::complex128});
  Random random(3);
  const Placed in(shape, type, gpu);
  in.write(random_grid(shape, type, random));
  const auto spectrum = [&](bool fused_kernels) {
    RuntimeOptions options = rig_options();
    options.fused_kernels = fused_kernels;
    const Placed out(in.array.shape, in.array.type(), gpu);
    Runtime(options).plan_fft(FftKind::fft, in.array, out.array, {{1, 2}, Norm::ortho}).run();
    return out.read();
  };
  CHECK(relative_error(spectrum(true), spectrum(false)) <= tolerance(precision_of(type)));
}

TEST_CASE("small tiles of two axes are convolved by one kernel", "[fused]") {
  const Location gpu = require_gpu();
  const DType type = GENERATE(DType::float32, DType::float64, DType::complex64, DType::complex128);
  for (int rule = 0; rule < 5; ++rule) {
    Scenario job;
    job.kind = rule % 2 == 0 ? Scenario::Kind::convolve : Scenario::Kind::correlate;
    job.in_shape = {2, 290 + rule, 401};
    job.kernel_shape = {1 + rule % 2, 2, 3};
    job.kernel_type = job.out_type = type;
    job.in_type = rule == 3 ? DType::int16 : type;
    job.axes = {1, 2};
    job.mode = rule % 3;
    job.boundary = static_cast<Boundary>(rule);
    job.derive_convolution();
    CHECK_THAT(check_on(gpu, job), Catch::Matchers::ContainsSubstring(is_complex(type) ? "x64x64" : "x64x128"));
  }
}

TEST_CASE("lines too long for the chip are split, as rows and as columns", "[fused]") {
  const Location gpu = require_gpu();
  const DType type = GENERATE(DType::float32, DType::float64, DType::complex64, DType::complex128);
  Random random(2);
  // A few taps in a long kernel keep the direct sums quick.
  for (const auto& [shape, taps, boundary] : {std::tuple{Dims{3, 90000}, Dims{1, 70000}, Boundary::zero},
                                              {Dims{1, 900000}, Dims{1, 40000}, Boundary::mirror},
                                              {Dims{30000, 12}, Dims{30000, 1}, Boundary::wrap},
                                              {Dims{20, 50000}, Dims{3, 50000}, Boundary::zero},
                                              {Dims{1, 5000000}, Dims{1, 5000000}, Boundary::reflect}}) {
    if (shape[1] > 1000000 && type != DType::complex128) continue;
    const Grid samples = random_grid(shape, type, random);
    Grid kernel(taps);
    Grid expected(shape);
    for (const Dims& tap : {Dims{0, 0}, {taps[0] - 1, taps[1] / 3}}) {
      kernel.at(tap) += 1;
      const Grid echo = convolve(samples, Grid({1, 1}, {1}), shape, {0, 1},
                                 {(taps[0] - 1) / 2 - tap[0], (taps[1] - 1) / 2 - tap[1]}, boundary);
      std::transform(echo.values.begin(), echo.values.end(), expected.values.begin(), expected.values.begin(),
                     std::plus());
    }
    const Placed in(shape, type, gpu);
    const Placed filter(taps, type, gpu);
    const Placed out(shape, type, gpu);
    in.write(samples);
    filter.write(kernel);
    const Plan plan =
        Runtime(rig_options()).plan_convolution(in.array, filter.array, out.array, {.boundary = boundary});
    INFO(to_string(shape) << ' ' << name_of(type) << '\n' << plan.describe());
    plan.run();
    CHECK(relative_error(out.read(), expected) <= tolerance(precision_of(type)));
  }
}

}  // namespace weft::test
