// Convolutions that other libraries have got wrong.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "jobs/rig.hpp"

namespace weft::test {
namespace {

using namespace std::complex_literals;

Scenario convolution(const Dims& in, const Dims& kernel, const Dims& axes, DType type = DType::float64,
                     Mode mode = Mode::same, Boundary boundary = Boundary::zero) {
  Scenario job;
  job.kind = Scenario::Kind::convolve;
  job.in_shape = in;
  job.kernel_shape = kernel;
  job.in_type = job.kernel_type = job.out_type = type;
  job.axes = axes;
  job.mode = static_cast<int>(mode);
  job.boundary = boundary;
  job.derive_convolution();
  return job;
}

Grid line(const std::vector<Exact>& values) { return Grid({std::ssize(values)}, values); }

void expect(const Scenario& job, const Grid& in, const Grid& kernel, const Grid& expected) {
  INFO(job.text());
  REQUIRE(job.out_shape == expected.shape);
  for (const Grid& result : results_everywhere(job, in, kernel))
    CHECK(relative_error(result, expected) <= tolerance(precision_of(job.out_type)));
}

void expect_same(const Grid& in, const Grid& kernel, Boundary boundary, const Grid& expected) {
  expect(convolution(in.shape, kernel.shape, {0}, DType::float64, Mode::same, boundary), in, kernel, expected);
}

}  // namespace

TEST_CASE("boundary rules have scipy.ndimage's names", "[devices]") {
  const Grid in = line({1, 2, 3, 4});
  const Grid kernel = line({1, 10, 100, 1000, 10000});
  expect_same(in, kernel, Boundary::zero, line({123, 1234, 12340, 23400}));
  expect_same(in, kernel, Boundary::nearest, line({11123, 11234, 12344, 23444}));
  expect_same(in, kernel, Boundary::reflect, line({21123, 11234, 12344, 23443}));
  expect_same(in, kernel, Boundary::mirror, line({32123, 21234, 12343, 23432}));
  expect_same(in, kernel, Boundary::wrap, line({34123, 41234, 12341, 23412}));
}

TEST_CASE("wrap goes round the array, not the tile", "[devices]") {
  expect_same(line({1, 2, 3, 4, 5, 6, 7, 8, 9}), line({1, -1, 0, 1, -1}), Boundary::wrap,
              line({2, -7, 2, 2, 2, 2, 2, -7, 2}));
}

TEST_CASE("a kernel of even size is centred as in SciPy", "[devices]") {
  expect_same(line({0, 0, 1, 0, 0}), line({1, 2, 3, 4}), Boundary::zero, line({0, 1, 2, 3, 4}));
}

TEST_CASE("a kernel may be larger than the array", "[devices]") {
  const Grid ones = line(std::vector<Exact>(7, 1));
  expect_same(line({1, 2}), ones, Boundary::zero, line({3, 3}));
  expect_same(line({1, 2}), ones, Boundary::wrap, line({11, 10}));
}

TEST_CASE("rows take one kernel, their own, or a bank", "[devices]") {
  Random random(1);
  for (const auto& [in_rows, kernel_rows] : {std::pair<Index, Index>{1, 7}, {7, 1}, {7, 7}}) {
    const Scenario job = convolution({in_rows, 100}, {kernel_rows, 10}, {1});
    const Grid in = random_grid(job.in_shape, job.in_type, random);
    const Grid kernel = random_grid(job.kernel_shape, job.kernel_type, random);
    CHECK(convolution_shape(job.in_shape, job.kernel_shape, {.axes = {1}}) == Dims{7, 100});
    expect(job, in, kernel, job.expected(in, kernel));
  }
}

TEST_CASE("a correlation conjugates the kernel and has no false echoes", "[devices]") {
  Scenario job = convolution({8}, {3}, {0}, DType::complex128, Mode::full);
  job.kind = Scenario::Kind::correlate;
  expect(job, line({1, 1.0il, -1, 0, 0, 0, 0, 0}), line({1, 1.0il, -1}),
         line({-1, -2.0il, 3, 2.0il, -1, 0, 0, 0, 0, 0}));
}

TEST_CASE("a kernel larger than a tile is right within 8 MiB", "[devices]") {
  // With a kernel of a few taps in a large frame, the direct sums stay quick.
  const Scenario job = convolution({64, 64, 64}, {63, 63, 63}, {0, 1, 2}, DType::float32);
  Random random(2);
  const Grid samples = random_grid(job.in_shape, job.in_type, random);
  Grid taps(job.kernel_shape);
  Grid expected(job.out_shape);
  for (const Dims& tap : {Dims{0, 0, 0}, {62, 62, 62}, {5, 40, 31}}) {
    taps.at(tap) = 1;
    const Grid echo = convolve(samples, Grid({1, 1, 1}, {1}), job.out_shape, job.axes,
                               {31 - tap[0], 31 - tap[1], 31 - tap[2]}, Boundary::zero);
    std::transform(echo.values.begin(), echo.values.end(), expected.values.begin(), expected.values.begin(),
                   std::plus());
  }
  const Placed in(job.in_shape, job.in_type);
  const Placed kernel(job.kernel_shape, job.kernel_type);
  const Placed out(job.out_shape, job.out_type);
  in.write(samples);
  kernel.write(taps);
  RuntimeOptions options = rig_options();
  options.gpu_memory = 8 << 20;
  const Plan plan = plan_scenario(Runtime(options), job, in.array, kernel.array, out.array);
  plan.run();
  CHECK(relative_error(out.read(), expected) <= tolerance(Precision::float32));
  INFO(plan.describe());
  CHECK(plan.describe().starts_with("one frame"));
}

TEST_CASE("a NaN or an infinity is an error that names its index and spares the input", "[devices]") {
  const long double poison = GENERATE(NAN, INFINITY);
  const bool in_place = GENERATE(false, true);
  for (const Location location :
       {Location::host(), own_memories().empty() ? Location::host() : own_memories().back()}) {
    const Placed in({1000}, DType::float32, location);
    const Placed kernel({9}, DType::float32, location);
    const Placed out = in_place ? in : Placed({1000}, DType::float32, location);
    Grid ones = line(std::vector<Exact>(1000, 1));
    Grid taps = line({0, 0, 0, 0, 2, 0, 0, 0, 0});
    kernel.write(taps);
    const Plan plan = plan_with_budget(rig_options(), 1 << 13, [&](const Runtime& runtime) {
      return runtime.plan_convolution(in.array, kernel.array, out.array);
    });
    ones.values[100] = poison;
    in.write(ones);
    const std::vector<std::uint8_t> before = in.snapshot();
    CHECK(refusal([&] { plan.run(); }, "input is NaN or infinite in float32 at index 100") == ErrorCode::not_finite);
    CHECK(refusal([&] { plan.submit().wait(); }, "at index 100") == ErrorCode::not_finite);
    CHECK((in.snapshot() == before));

    ones.values[100] = 1;
    in.write(ones);
    plan.run();
    CHECK(relative_error(out.read(), scaled(ones, 2)) <= tolerance(Precision::float32));

    taps.values[7] = poison;
    kernel.write(taps);
    CHECK(
        refusal([&] { static_cast<void>(Runtime(rig_options()).plan_correlation(in.array, kernel.array, out.array)); },
                "kernel is NaN or infinite in float32 at index 7") == ErrorCode::not_finite);
  }
}

TEST_CASE("a plan takes another kernel, and needs one after a refusal", "[devices]") {
  const Scenario job = convolution({40, 50}, {5, 6}, {0, 1});
  Random random(3);
  const Grid samples = random_grid(job.in_shape, job.in_type, random);
  const Grid taps = random_grid(job.kernel_shape, job.in_type, random);
  const Placed in(job.in_shape, job.in_type);
  const Placed first(job.kernel_shape, job.in_type);
  const Placed second(job.kernel_shape, job.in_type);
  const Placed out(job.out_shape, job.in_type);
  in.write(samples);
  first.write(Grid(job.kernel_shape));
  const Plan plan = Runtime(rig_options()).plan_convolution(in.array, first.array, out.array);
  CHECK(refusal([&] { plan.set_kernel(second.array); }, "kernel is NaN") == ErrorCode::not_finite);
  CHECK(refusal([&] { plan.run(); }, "no kernel") == ErrorCode::invalid_argument);
  second.write(taps);
  plan.set_kernel(second.array);
  plan.run();
  CHECK(job.error(out.read(), samples, taps) <= tolerance(Precision::float64));
}

TEST_CASE("a kernel may be given as its spectrum", "[devices]") {
  const DType type = GENERATE(DType::float64, DType::complex128);
  const Scenario job = convolution({40, 50}, {5, 6}, {0, 1}, type);
  Random random(3);
  const Grid samples = random_grid(job.in_shape, type, random);
  const Grid taps = random_grid(job.kernel_shape, type, random);
  Grid padded({48, 55});
  for_each_index(taps.shape, [&](const Dims& index) { padded.at(index) = taps.at(index); });
  const Grid transformed = is_complex(type) ? dft(padded, job.axes, -1) : real_dft(padded, job.axes);

  const Placed in(job.in_shape, type);
  const Placed spectrum(transformed.shape, DType::complex128);
  const Placed out(job.out_shape, type);
  in.write(samples);
  spectrum.write(transformed);
  Runtime(rig_options())
      .plan_convolution(in.array, KernelSpectrum{spectrum.array, taps.shape, padded.shape}, out.array)
      .run();
  CHECK(job.error(out.read(), samples, taps) <= tolerance(Precision::float64));
}

}  // namespace weft::test
