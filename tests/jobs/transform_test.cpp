// Transforms that other libraries have got wrong.
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "jobs/rig.hpp"

namespace weft::test {
namespace {

using Kind = Scenario::Kind;
constexpr Precision kSingle = Precision::float32;
constexpr Precision kDouble = Precision::float64;

void expect(const Scenario& job, const Grid& in, const Grid& expected) {
  INFO(job.text());
  for (const Grid& result : results_everywhere(job, in))
    CHECK(relative_error(result, expected) <= tolerance(precision_of(job.out_type)));
}

void expect_direct_sums(const Scenario& job) {
  Random random(1);
  const Grid in = random_grid(job.in_shape, job.in_type, random);
  expect(job, in, job.expected(in, in));
}

Grid constant(const Dims& shape, Exact value) { return Grid(shape, std::vector<Exact>(shape.product(), value)); }

}  // namespace

TEST_CASE("an inverse real transform ignores what cannot come from real data", "[devices]") {
  for (const Index length : {8192, 16384}) {
    Scenario job = Scenario::transform(Kind::irfft, {length}, {0}, kSingle);
    job.norm = static_cast<int>(Norm::forward);
    expect(job, Grid(job.in_shape, {{1, 100}}), constant({length}, 1));
  }
  Scenario job = Scenario::transform(Kind::irfft, {4, 4}, {0, 1}, kSingle);
  job.norm = static_cast<int>(Norm::forward);
  expect(job, Grid({4, 3}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1}),
         Grid({4, 4}, {58, 2, 10, 2, -24, -8, 0, 8, 6, -10, -10, -10, -24, 8, 0, -8}));
}

TEST_CASE("an inverse real transform keeps its input", "[devices]") {
  expect_direct_sums(Scenario::transform(Kind::irfft, {64, 64}, {0, 1}, kSingle));
  expect_direct_sums(Scenario::transform(Kind::irfft, {30, 34, 35}, {0, 1, 2}, kDouble));
  expect_direct_sums(Scenario::transform(Kind::irfft, {4096}, {0}, kSingle));
}

TEST_CASE("real slabs and pointers need no complex alignment", "[devices]") {
  const Scenario job = Scenario::transform(Kind::rfft, {2, 35, 35, 35}, {1, 2, 3}, kDouble);
  Grid expected(job.out_shape);
  expected.at({0, 0, 0, 0}) = expected.at({1, 0, 0, 0}) = 42875;
  expect(job, constant(job.in_shape, 1), expected);

  Storage shifted = Storage::packed(job.in_shape, job.in_type);
  shifted.first = 8;
  shifted.bytes += 8;
  const Location location = own_memories().empty() ? Location::host() : own_memories().front();
  const Placed in(job.in_shape, {{shifted, {0, 0, 0, 0}, location}});
  const Placed out(job.out_shape, job.out_type, location);
  in.write(constant(job.in_shape, 1));
  plan_scenario(Runtime(rig_options()), job, in.array, in.array, out.array).run();
  CHECK(relative_error(out.read(), expected) <= tolerance(kDouble));
}

// In parts that can run at once, since cuFFT takes a while over each new length.
TEMPLATE_TEST_CASE_SIG("every length up to 1024 is right, and some with large prime factors", "[lengths]",
                       ((int Part), Part), 0, 1, 2, 3, 4, 5, 6, 7) {
  const Runtime runtime(rig_options());
  const Location location = own_memories().empty() ? Location::host() : own_memories().front();
  std::vector<Index> lengths{std::array<Index, 8>{1031, 2018, 4099, 3063, 1223, 2053, 3001, 5153}.at(Part)};
  for (Index length = 1 + Part; length <= 1024; length += 8) lengths.push_back(length);
  Random random(2);
  for (const Index length : lengths) {
    // Each length is checked as a complex transform, and in turn as each of the other kinds and precisions.
    for (const Scenario& job : {Scenario::transform(Kind::fft, {length}, {0}, kSingle),
                                Scenario::transform(static_cast<Kind>(1 + length % 3), {length}, {0},
                                                    static_cast<Precision>(length / 6 % 2))}) {
      INFO(job.text());
      const Placed in(job.in_shape, job.in_type, location);
      const Placed out(job.out_shape, job.out_type, location);
      const Grid samples = random_grid(job.in_shape, job.in_type, random);
      in.write(samples);
      plan_scenario(runtime, job, in.array, in.array, out.array).run();
      CHECK(job.error(out.read(), samples, samples) <= tolerance(precision_of(job.out_type)));
    }
  }
}

TEST_CASE("lengths of every kind are right in bundles of rows, of columns and of scattered lines") {
  const Runtime runtime(rig_options());
  std::vector<Index> lengths{167, 173, 244, 254, 294, 422, 1001};
  for (Index length = 2; length <= 70; ++length) lengths.push_back(length);
  Random random(3);
  for (const Index length : lengths) {
    for (const Kind kind : {Kind::fft, Kind::ifft, Kind::rfft, Kind::irfft}) {
      const Index lines = random.between(length > 70 ? 3 : 12, length > 70 ? 9 : 40);
      const auto [shape, axis] = std::array{std::pair{Dims{lines, length}, 1}, std::pair{Dims{length, lines}, 0},
                                            std::pair{Dims{lines, length, 2}, 1}}
                                     .at(random.between(0, 2));
      const Scenario job = Scenario::transform(kind, shape, {axis}, static_cast<Precision>(random.between(0, 1)));
      const Placed in = Placed::random(job.in_shape, job.in_type, random);
      const Placed out = Placed::random(job.out_shape, job.out_type, random);
      INFO(job.text() << ' ' << in.text() << ' ' << out.text());
      const Grid samples = random_grid(job.in_shape, job.in_type, random);
      in.write(samples);
      plan_scenario(runtime, job, in.array, in.array, out.array).run();
      CHECK(job.error(out.read(), samples, samples) <= tolerance(precision_of(job.out_type)));
    }
  }
}

TEST_CASE("a plan gives the right answer for each new input", "[devices]") {
  const Scenario job = Scenario::transform(Kind::fft, {24, 50, 36}, {0, 1, 2}, kSingle);
  const Placed first(job.in_shape, job.in_type);
  const Plan plan = plan_with_budget(rig_options(), 1 << 17, [&](const Runtime& runtime) {
    return runtime.plan_fft(FftKind::fft, first.array, Placed(job.out_shape, job.out_type).array);
  });
  Random random(3);
  for (int round = 0; round < 3; ++round) {
    const Placed in(job.in_shape, job.in_type);
    const Placed out(job.out_shape, job.out_type);
    const Grid samples = random_grid(job.in_shape, job.in_type, random);
    in.write(samples);
    plan.run(in.array, out.array);
    CHECK(job.error(out.read(), samples, samples) <= tolerance(kSingle));
  }
}

TEST_CASE("axes are not mixed up, in C or Fortran order", "[devices]") {
  const Runtime runtime(rig_options());
  const Dims shape{3, 4, 5};
  Random random(4);
  const Grid samples = random_grid(shape, DType::complex128, random);
  for (const Dims& axes : {Dims{0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}}) {
    for (const Dims& strides : {c_strides(shape), fortran_strides(shape)}) {
      Storage storage = Storage::packed(shape, DType::complex128);
      storage.strides = strides;
      const Placed in(shape, {{storage, {0, 0, 0}, {}}});
      const Placed out(shape, DType::complex128);
      in.write(samples);
      runtime.plan_fft(FftKind::fft, in.array, out.array, {axes}).run();
      CHECK(relative_error(out.read(), dft(samples, axes, -1)) <= tolerance(kDouble));
    }
  }
  expect_direct_sums(Scenario::transform(Kind::fft, {4, 5, 6}, {1}, kSingle));
}

TEST_CASE("there may be more devices than planes", "[devices]") {
  expect(Scenario::transform(Kind::fft, {2, 2, 2}, {0, 1, 2}, kSingle), Grid({2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, 7}),
         Grid({2, 2, 2}, {28, -4, -8, 0, -16, 0, 0, 0}));
}

TEST_CASE("real transforms work in place, with padded rows or packed ones", "[devices]") {
  const Runtime runtime(rig_options());
  const Index length = GENERATE(50, 35);
  const Index pitch = GENERATE_COPY(length, length / 2 * 2 + 2);
  const Scenario job = Scenario::transform(Kind::rfft, {12, 20, length}, {0, 1, 2}, kSingle);
  for (const Location location :
       {Location::host(), own_memories().empty() ? Location::host() : own_memories().back()}) {
    const Placed half(job.out_shape, job.out_type, location);
    const View real(half.array.pieces[0].view.data, DType::float32, job.in_shape, {20 * pitch, pitch, 1}, location);
    const Placed packed(job.in_shape, job.in_type);
    Random random(5);
    const Grid samples = random_grid(job.in_shape, job.in_type, random);
    packed.write(samples);
    runtime.copy(packed.array, real);
    runtime.plan_fft(FftKind::rfft, real, half.array).run();
    CHECK(job.error(half.read(), samples, samples) <= tolerance(kSingle));
    runtime.plan_fft(FftKind::irfft, half.array, real).run();
    packed.write(Grid(job.in_shape));
    runtime.copy(real, packed.array);
    CHECK(relative_error(packed.read(), samples) <= tolerance(kSingle));
  }
}

TEST_CASE("long lines keep their accuracy when they are cut", "[long]") {
  for (const Index length : {Index{1} << 12, Index{1} << 18, Index{3} * 5 * 7 * 11 * 64}) {
    expect_direct_sums(Scenario::transform(Kind::fft, {length}, {0}, kDouble));
  }
  expect_direct_sums(Scenario::transform(Kind::rfft, {1 << 17}, {0}, kSingle));
  expect_direct_sums(Scenario::transform(Kind::irfft, {3 << 15}, {0}, kDouble));
  expect_direct_sums(Scenario::transform(Kind::fft, {4099}, {0}, kDouble));
  for (const Kind kind : {Kind::rfft, Kind::irfft}) {
    for (const Index length : {4099, 2 * 4099}) expect_direct_sums(Scenario::transform(kind, {length}, {0}, kDouble));
  }
}

}  // namespace weft::test
