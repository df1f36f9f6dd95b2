#include <atomic>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numbers>
#include <weft/pointwise.hpp>

#include "jobs/random_chain.hpp"
#include "spec/box.hpp"
#include "support/seeds.hpp"
#include "support/step_oracle.hpp"

namespace weft::test {
namespace {

/// `first_kind` is random if negative.
void check_chain(unsigned seed, Index first_kind, Index more_steps) {
  Random random(seed);
  const DType type = std::array{DType::float32, DType::float64, DType::complex64, DType::complex128, DType::int16}.at(
      random.between(0, 4));
  const Grid samples = random_grid(random_shape(random, 3000), type, random);
  RandomChain chain(random, samples, type);
  chain.add(first_kind < 0 ? random.between(0, RandomChain::kKinds - 1) : first_kind);
  for (Index step = 0; step < more_steps && chain.grid.shape.product() < 8000 && chain.largest < 1e8; ++step)
    chain.add(random.between(0, RandomChain::kKinds - 1));
  const ConstView layout = chain.pipeline.result_of(samples.shape, type);
  CAPTURE(seed, to_string(samples.shape), name_of(type), chain.text);
  REQUIRE(layout.shape == chain.grid.shape);
  REQUIRE(is_complex(layout.type) == chain.complex);

  const Placed in = Placed::random(samples.shape, type, random);
  const bool in_place = layout.shape == samples.shape && layout.type == type && random.one_in(2);
  const Placed out = in_place ? in : Placed::random(layout.shape, layout.type, random);
  in.write(samples);
  const std::vector<std::uint8_t> before = in.snapshot();
  const Index budget = random.one_in(2) ? Index{1} << 30 : bytes_of(layout.shape, layout.type);
  const Plan plan = plan_with_budget(
      rig_options(), budget, [&](const Runtime& runtime) { return runtime.plan(chain.pipeline, in.array, out.array); });
  INFO(in.text() << " to " << out.text() << (in_place ? " in place\n" : "\n") << plan.describe());
  plan.run();
  // Steps may cancel most of what they are given, so errors count against that too.
  const long double typical =
      std::max<long double>(more_steps == 0 ? 0 : chain.largest, std::abs(samples.values.front()));
  REQUIRE(relative_error(out.read(), chain.grid, typical) <=
          static_cast<double>(1 + 3 * more_steps) * tolerance(precision_of(type)));
  if (!in_place) REQUIRE((in.snapshot() == before));
}

template <class Element>
std::vector<Element> result_of(const Pipeline& pipeline, const ConstView& in, const Dims& shape,
                               Index budget = Index{1} << 30) {
  std::vector<Element> result(shape.product());
  plan_with_budget(rig_options(), budget, [&](const Runtime& runtime) {
    return runtime.plan(pipeline, in, View(result.data(), shape));
  }).run();
  return result;
}

}  // namespace

TEST_CASE("each step of a pipeline follows its definition", "[devices]") {
  for (unsigned seed = 0; seed < seed_count(16 * RandomChain::kKinds); ++seed)
    check_chain(seed, seed % RandomChain::kKinds, 0);
}

TEST_CASE("random pipelines give what their steps give one after another", "[devices]") {
  for (unsigned seed = 0; seed < seed_count(150); ++seed) check_chain(seed + 100000, -1, 1 + seed % 4);
}

TEST_CASE("the DCT of type 2 has SciPy's convention", "[devices]") {
  const std::vector<double> samples{1, 2, 3, 4};
  const std::vector<double> result = result_of<double>(Pipeline().dct(), ConstView(samples.data(), {4}), {4});
  CHECK(relative_error(Grid({4}, {result.begin(), result.end()}), Grid({4}, {20, -6.30864406L, 0, -0.44834153L})) <
        1e-9);
}

TEST_CASE("a filter between two transforms is one sweep", "[devices]") {
  Random random(1);
  for (const Index length : {48, 256, 600, 1024, 1000}) {
    const Grid samples = random_grid({3, length}, DType::complex128, random);
    const Placed in(samples.shape, DType::complex128);
    in.write(samples);
    const Plan plan = Runtime(rig_options()).plan_derivative(in.array, in.array, {1, 0.5, 2});
    CHECK_THAT(plan.describe(), Catch::Matchers::ContainsSubstring("pass 1: filter axis 1\n"));
    plan.run();
    CHECK(relative_error(in.read(), derivative(samples, 1, 0.5, 2, false)) <= tolerance(Precision::float64));
  }
}

TEST_CASE("the derivative of real data is real, wherever it lies", "[devices]") {
  for (unsigned seed = 0; seed < seed_count(30); ++seed) {
    Random random(seed);
    const DType type = random.one_in(2) ? DType::float32 : DType::float64;
    const Grid samples =
        random_grid({random.between(4, 20), random.between(4, 9), 2 * random.between(2, 20)}, type, random);
    const Placed in = seed % 2 == 0 ? Placed(samples.shape, type) : Placed::random(samples.shape, type, random);
    const Placed out = seed % 3 == 0 ? in : Placed(samples.shape, type);
    in.write(samples);
    const DerivativeOptions options{random.between(0, 2), 0.1, static_cast<int>(random.between(1, 3))};
    Runtime(rig_options()).plan_derivative(in.array, out.array, options).run();
    CAPTURE(seed);
    CHECK(relative_error(out.read(), derivative(samples, options.axis, 0.1, options.order, true)) <=
          tolerance(precision_of(type)));
  }
}

TEST_CASE("a long series goes through a pipeline under a budget far smaller than itself", "[long]") {
  constexpr Index kSamples = 3 << 17;
  std::vector<float> series(kSamples);
  for (Index i = 0; i < kSamples; ++i)
    series[i] = static_cast<float>(std::cos(std::numbers::pi * 20001 * static_cast<double>(i) / kSamples));
  const ConstView in(series.data(), {kSamples});
  RuntimeOptions options = rig_options();
  options.gpu_memory = 1 << 20;
  const auto peak = [&](Pipeline pipeline) {
    Index index = 0;
    Runtime(options).plan(pipeline.power().index_of_maximum(), in, View(&index, {1})).run();
    return index;
  };
  CHECK(peak(Pipeline().pad({2 * kSamples}).rfft()) == 20001);
  CHECK(peak(Pipeline().rfft().interbin()) == 20001);
  CHECK(peak(Pipeline().pad({2 * kSamples}).rfft().shift({-30000})) == kSamples + 1 + 20001 - 30000);
}

TEST_CASE("reductions keep the lowest index on a tie, pass on a NaN, and lose nothing to an offset", "[devices]") {
  const Index budget = GENERATE(Index{1} << 30, Index{1} << 16);
  const Dims shape{7, 1500, 3};
  std::vector<float> values(shape.product(), 30000);
  for (std::size_t i = 0; i < values.size(); i += 2) values[i] += 0.5F;
  const ConstView in(values.data(), shape);
  CHECK(std::abs(result_of<double>(Pipeline().variance(), in, {1}, budget).front() - 0.0625) < 1e-12);
  values[9001] = values[4502] = values[20000] = 40000;
  CHECK(result_of<Index>(Pipeline().index_of_maximum(), in, {1}, budget).front() == 4502);
  CHECK(result_of<std::int32_t>(Pipeline().index_of_maximum({1, 2}), in, {7}, budget) ==
        std::vector{0, 2, 1, 0, 2000, 0, 0});
  values[12345] = values[23456] = NAN;
  CHECK(result_of<Index>(Pipeline().index_of_maximum(), in, {1}, budget).front() == 12345);
  CHECK(std::isnan(result_of<float>(Pipeline().minimum(), in, {1, 1, 1}, budget).front()));
}

TEST_CASE("an extremum among infinities, signed zeros and NaNs is NumPy's, in rows and in columns", "[devices]") {
  constexpr std::array<float, 8> kRising{-INFINITY, -1, -0.0F, 0, 1e-30F, INFINITY, NAN, -NAN};
  for (unsigned seed = 0; seed < seed_count(60); ++seed) {
    Random random(seed);
    const Index length = seed % 3 == 0 ? random.between(1000, 4000) : random.up_to(1500);
    const Index lines = random.up_to(40);
    const Index kinds = random.between(1, 8);
    std::vector<float> singles(length * lines);
    for (float& value : singles) value = kRising.at(random.between(0, random.one_in(length) ? kinds - 1 : kinds / 3));
    const std::vector<double> doubles(singles.begin(), singles.end());
    const Index axis = random.between(0, 1);
    const Dims shape = with_extent({lines, lines}, static_cast<int>(axis), length);
    const ConstView in = random.one_in(2) ? ConstView(singles.data(), shape) : ConstView(doubles.data(), shape);
    const std::vector indices = result_of<Index>(Pipeline().index_of_maximum({axis}), in, {lines});
    const std::vector minima = result_of<double>(Pipeline().minimum({axis}), in, {lines});
    for (Index line = 0; line < lines; ++line) {
      std::vector<double> values(length);
      for (Index i = 0; i < length; ++i) values[i] = doubles[axis == 0 ? i * lines + line : line * length + i];
      const auto nan = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
      CAPTURE(seed, line);
      REQUIRE(indices[line] == (nan != values.end() ? nan : std::ranges::max_element(values)) - values.begin());
      REQUIRE((nan != values.end() ? std::isnan(minima[line]) : minima[line] == std::ranges::min(values)));
    }
  }
}

TEST_CASE("each of very many short rows has its own maximum", "[devices]") {
  const Dims shape{40001, 37};
  Random random(1);
  const Grid samples = random_grid(shape, DType::float32, random);
  Grid expected({shape[0], 1});
  for (Index row = 0; row < shape[0]; ++row) {
    const std::span<const Exact> values(&samples.values[row * shape[1]], shape[1]);
    expected.values[row] = static_cast<long double>(
        std::ranges::max_element(values, {}, [](Exact one) { return one.real(); }) - values.begin());
  }
  const Location location = own_memories().empty() ? Location::host() : own_memories().front();
  const Placed in(shape, DType::float32, location);
  const Placed out(expected.shape, DType::float64, location);
  in.write(samples);
  Runtime(rig_options()).plan(Pipeline().index_of_maximum({1}), in.array, out.array).run();
  CHECK(relative_error(out.read(), expected) == 0);
}

TEST_CASE("the phase is right on the axes, at zero and at infinity", "[devices]") {
  constexpr std::array<float, 8> kParts{-INFINITY, -3e38F, -1, -0.0F, 0, 1e-30F, 2, INFINITY};
  std::vector<std::complex<float>> values;
  for (const float real : kParts) {
    for (const float imaginary : kParts) values.emplace_back(real, imaginary);
  }
  const Dims shape{std::ssize(values)};
  const std::vector angles = result_of<float>(Pipeline().phase(), ConstView(values.data(), shape), shape);
  for (std::size_t i = 0; i < values.size(); ++i) {
    CAPTURE(values[i]);
    CHECK(std::abs(angles[i] - std::arg(values[i])) < 1e-6);
  }
}

TEMPLATE_TEST_CASE("the magnitude is right from the least number to the largest", "[devices]", float, double) {
  using Limits = std::numeric_limits<TestType>;
  std::vector<std::complex<TestType>> values;
  std::vector<TestType> expected;
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent - 2; ++power) {
    const TestType unit = std::ldexp(TestType{1}, power);
    values.insert(values.end(), {{3 * unit, -4 * unit}, {0, unit}});
    expected.insert(expected.end(), {5 * unit, unit});
  }
  const Dims shape{std::ssize(values)};
  const std::vector sizes = result_of<TestType>(Pipeline().magnitude(), ConstView(values.data(), shape), shape);
  for (std::size_t i = 0; i < values.size(); ++i) {
    CAPTURE(values[i]);
    REQUIRE(std::abs(sizes[i] - expected[i]) <= 2 * Limits::epsilon() * expected[i]);
  }
}

TEMPLATE_TEST_CASE("an infinite part makes the magnitude infinite beside a NaN", "[devices]", float, double) {
  const std::vector<std::complex<TestType>> values{{INFINITY, NAN}, {NAN, -INFINITY}, {1, NAN}};
  const std::vector sizes = result_of<TestType>(Pipeline().magnitude(), ConstView(values.data(), {3}), {3});
  CHECK(sizes[0] == INFINITY);
  CHECK(sizes[1] == INFINITY);
  CHECK(std::isnan(sizes[2]));
}

TEST_CASE("real and imaginary parts may be separate arrays, in place or not", "[devices]") {
  const bool in_place = GENERATE(false, true);
  Random random(1);
  const Grid samples = random_grid({40, 36}, DType::complex64, random);
  const auto part = [](const Grid& grid, bool imaginary) {
    return map_values(grid, [=](Exact value, const Dims&) { return imaginary ? value.imag() : value.real(); });
  };
  const auto make = [&] { return Placed::random(samples.shape, DType::float32, random); };
  const std::array in{make(), make()};
  const std::array out = in_place ? in : std::array{make(), make()};
  const Placed angles = make();
  in[0].write(part(samples, false));
  in[1].write(part(samples, true));
  const Runtime runtime(rig_options());
  runtime.plan(Pipeline().with_imaginary(in[1].array).phase(), in[0].array, angles.array).run();
  CHECK(relative_error(angles.read(), map_values(samples, [](Exact value, const Dims&) { return std::arg(value); })) <
        2e-6);
  runtime.plan(Pipeline().with_imaginary(in[1].array).fft().imaginary_to(out[1].array), in[0].array, out[0].array)
      .run();
  CHECK(relative_error(out[0].read(), part(dft(samples, {0, 1}, -1), false)) < 2e-6);
  CHECK(relative_error(out[1].read(), part(dft(samples, {0, 1}, -1), true)) < 2e-6);
}

TEST_CASE("a plan reads a pipeline's arrays in each run, and can be given others", "[devices]") {
  std::vector<float> values{1, 2, 3};
  std::vector<float> factors{2, 2, 2};
  const std::vector<float> others{1, 10, 100};
  float sum = 0;
  const ConstView in(values.data(), {3});
  const Plan plan =
      Runtime(rig_options()).plan(Pipeline().multiply(ConstView(factors.data(), {3})).sum(), in, View(&sum, {1}));
  factors[0] = 5;
  plan.run();
  CHECK(sum == 15);
  plan.run_on({in, ConstView(others.data(), {3})}, {});
  CHECK(sum == 321);
}

TEST_CASE("a functor sees global indices, a codelet whole lines, and what they throw reaches the caller", "[devices]") {
  RuntimeOptions options = rig_options();
  const Dims shape{300, 40, 30};
  const Placed in(shape, DType::int16, own_memories().empty() ? Location() : own_memories().back());
  const Placed out(shape, DType::complex128);
  in.write(Grid(shape, Line(shape.product(), 2)));
  const auto label = [](float value, const Position& at) {
    return Complex<double>{value * static_cast<double>(at[0]), static_cast<double>(at[1] * 100 + at[2])};
  };
  std::atomic<bool> fails = false;
  const auto reverse = [&](const BoxTask& box) {
    if (fails) throw std::range_error("mine");
    for_each_index(box.in.shape, [&](const Dims& at) {
      const auto offset = [&](const Dims& strides, Index row) {
        return at[0] * strides[0] + row * strides[1] + at[2] * strides[2];
      };
      static_cast<Complex<double>*>(box.out.data)[offset(box.out.strides, at[1])] =
          static_cast<const Complex<double>*>(box.in.data)[offset(box.in.strides, 39 - at[1])];
    });
  };
  const Pipeline pipeline = Pipeline()
                                .apply(pointwise<float, Complex<double>>(label))
                                .apply({DType::complex128, DType::complex128, {1}, reverse});
  if (options.cpus == 0) {
    CHECK(refusal([&] { static_cast<void>(Runtime(options).plan(pipeline, in.array, out.array)); }, "only on cores") ==
          ErrorCode::no_device);
    return;
  }
  const Plan plan = Runtime(options).plan(pipeline, in.array, out.array);
  fails = true;
  CHECK_THROWS_AS(plan.run(), std::range_error);
  fails = false;
  plan.run();
  CHECK(relative_error(out.read(), map_values(Grid(shape), [](Exact, const Dims& at) {
                         return Exact(2 * at[0], (39 - at[1]) * 100 + at[2]);
                       })) == 0);
}

TEST_CASE("a step that does not suit its values is refused by name") {
  const Runtime runtime(rig_options());
  const Array in({4, 6}, DType::complex64);
  const Array out({4, 6}, DType::complex64);
  const Array reals({4, 6}, DType::float32);
  const auto refuses = [&](const Pipeline& pipeline, const std::string& words, const Array& to) {
    CHECK(refusal([&] { static_cast<void>(runtime.plan(pipeline, in, to)); }, words) == ErrorCode::invalid_argument);
  };
  refuses(Pipeline().rfft(), "rfft needs real values", out);
  refuses(Pipeline().maximum(), "a maximum needs real values", out);
  refuses(Pipeline().fft(), "the result is complex", reals);
  refuses(Pipeline().crop({2, 2}), "the result's is 2x2", out);
  refuses(Pipeline().crop({4, 6}, {0, 1}), "crop cannot place", out);
  refuses(Pipeline().pad({3, 9}), "pad cannot place", out);
  refuses(Pipeline().multiply(Array({5}, DType::float32)), "do not broadcast", out);
  refuses(Pipeline().multiply({{1, {1, 2}}}), "has 2 values, but the axis has 6", out);
  refuses(Pipeline().dct({5}), "1 to 4", out);
  refuses(Pipeline().derive({0, 0}), "spacing", out);
  refuses(Pipeline().derive({2}), "axis 2 does not exist", out);
  refuses(Pipeline().imaginary_to(reals).fft(), "last step", reals);
}

}  // namespace weft::test
