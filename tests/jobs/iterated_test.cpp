// Deconvolution and template matching.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "jobs/rig.hpp"
#include "spec/box.hpp"
#include "support/seeds.hpp"
#include "support/step_oracle.hpp"

namespace weft::test {
namespace {

constexpr Index kPlenty = Index{1} << 30;

Grid positive_grid(const Dims& shape, DType type, Random& random) {
  return map_values(random_grid(shape, type, random), [](Exact value, const Dims&) { return std::abs(value) + 0.25L; });
}

Placed holding(const Grid& grid, DType type) {
  Placed array(grid.shape, type);
  array.write(grid);
  return array;
}

Grid deconvolved(const Grid& data, const Grid& psf, DType type, Index iterations, Index budget = kPlenty) {
  const Placed in = holding(data, type);
  const Placed out(data.shape, type);
  plan_with_budget(rig_options(), budget, [&](const Runtime& runtime) {
    return runtime.plan_deconvolution(in.array, holding(psf, type).array, out.array, {iterations});
  }).run();
  return out.read();
}

/// The score, the best index, the mean and the variance.
std::vector<Grid> matched(const Placed& in, const Placed& templates, DType type, bool normalize,
                          Index budget = kPlenty) {
  const Dims& shape = in.array.shape;
  const std::array out{Placed(shape, type), Placed(shape, DType::float64), Placed(shape, type), Placed(shape, type)};
  const Plan plan = plan_with_budget(rig_options(), budget, [&](const Runtime& runtime) {
    return runtime.plan_match(in.array, templates.array.pieces.front().view,
                              {out[0].array, out[1].array, out[2].array, out[3].array}, {normalize});
  });
  UNSCOPED_INFO(plan.describe());
  // The second run must not start from the first's statistics.
  plan.run();
  plan.submit().wait();
  return {out[0].read(), out[1].read(), out[2].read(), out[3].read()};
}

std::pair<Dims, Dims> random_shapes(Random& random, Index size) {
  Dims shape;
  Dims taps;
  for (Index left = random.between(1, 3); left > 0; --left) {
    shape.push_back(left == 1 ? std::max<Index>(size, 3) : random.between(2, 14));
    taps.push_back(random.between(left == 1 ? 3 : 1, 6));
    size /= shape.back();
  }
  return {shape, taps};
}

}  // namespace

TEST_CASE("deconvolution follows Richardson and Lucy, cut or not", "[devices]") {
  for (unsigned seed = 0; seed < seed_count(16); ++seed) {
    Random random(seed);
    const DType type = random.one_in(2) ? DType::float32 : DType::float64;
    const auto [shape, taps] = random_shapes(random, 3000);
    const Grid data = positive_grid(shape, DType::float32, random);
    const Grid psf = positive_grid(taps, DType::float32, random);
    const Placed in = Placed::random(shape, type, random);
    const Placed out = random.one_in(4) ? in : Placed::random(shape, type, random);
    in.write(data);
    const Grid stored = in.read();
    const Placed kernel = holding(psf, type);
    const DeconvolutionOptions options{3, static_cast<Boundary>(random.between(0, 4))};
    const Plan plan = plan_with_budget(rig_options(), random.one_in(2) ? kPlenty : 8192, [&](const Runtime& runtime) {
      return runtime.plan_deconvolution(in.array, kernel.array, out.array, options);
    });
    INFO(seed << ": " << in.text() << " to " << out.text() << '\n' << plan.describe());
    random.one_in(2) ? plan.run() : plan.submit().wait();
    REQUIRE(relative_error(out.read(), richardson_lucy(stored, kernel.read(), 3, options.boundary)) <=
            tolerance(precision_of(type)));
  }
}

TEST_CASE("deconvolution does not divide by zero, ring at the edges or drift", "[devices]") {
  const DType type = GENERATE(DType::float32, DType::float64);
  const double limit = tolerance(precision_of(type));
  const Grid spot({9}, {0, 0, 0, 1, 2, 1, 0, 0, 0});
  const Grid psf({3}, {0.25, 0.5, 0.25});
  CHECK(relative_error(deconvolved(spot, psf, type, 2),
                       Grid({9}, {0, 0, 1 / 15.0L, 14 / 15.0L, 2, 14 / 15.0L, 1 / 15.0L, 0, 0})) <= limit);
  const Grid sharp = deconvolved(spot, psf, type, 100);
  CHECK(std::ranges::all_of(sharp.values, [](Exact value) { return value.real() >= 0 && value.real() < 4.001; }));
  CHECK(relative_error(deconvolved(Grid({9}), psf, type, 3), Grid({9}), 1) == 0);

  const Grid ones({60, 70}, Line(4200, 1));
  for (const Index budget : {kPlenty, Index{1} << 14})
    CHECK(relative_error(deconvolved(ones, Grid({4, 5}, Line(20, 3)), type, 5, budget), ones) <= limit);

  // A point at 4, blurred by two taps, lies at 4 and 5.
  const Grid sharpened = deconvolved(Grid({9}, {0, 0, 0, 0, 1, 1, 0, 0, 0}), Grid({2}, {1, 1}), type, 200);
  CHECK(std::abs(sharpened.values[4] - 2.0L) < 0.05);
}

TEST_CASE("iterations that fit on the devices move nothing to or from the host", "[devices]") {
  require_own_memories(1);
  RuntimeOptions options = rig_options();
  options.cpus = options.gpus->empty() ? options.cpus : 0;
  const Runtime runtime(options);
  Random random(1);
  const Placed psf = holding(positive_grid({3, 5, 5}, DType::float32, random), DType::float32);
  const Placed data = holding(positive_grid({32, 40, 48}, DType::float32, random), DType::float32);
  const auto host_bytes = [&](const Output& in, const Output& out, Index iterations) {
    const Plan plan = runtime.plan_deconvolution(in, psf.array, out, {iterations});
    plan.run();
    const DeviceStats host = plan.stats().devices.front();
    return host.bytes_in + host.bytes_out;
  };
  const Array spread = runtime.make_spread_array(data.array.shape, DType::float32);
  runtime.copy(data.array, spread);
  CHECK(host_bytes(spread, runtime.make_spread_array(spread.shape, spread.type()), 4) == 0);
  if (options.gpus->empty()) return;
  const Array result(spread.shape, spread.type());
  CHECK(host_bytes(data.array, result, 7) == 2 * bytes_of(result.shape, result.type()));
}

TEST_CASE("a deconvolution can be cancelled, and names what it cannot use", "[devices]") {
  const Runtime runtime(rig_options());
  Grid data({50}, Line(50, 1));
  const Placed in = holding(data, DType::float32);
  const Placed out(data.shape, DType::float32);
  const auto plan_with = [&](const Line& taps, Index iterations) {
    return runtime.plan_deconvolution(in.array, holding(Grid({2}, taps), DType::float32).array, out.array,
                                      {iterations});
  };
  Job endless = plan_with({1, 1}, Index{1} << 40).submit();
  CHECK_FALSE(endless.wait_for(0.01));
  endless.cancel();
  CHECK(refusal([&] { endless.wait(); }, "cancelled") == ErrorCode::cancelled);
  CHECK(endless.progress() < 0.01);
  CHECK(refusal([&] { plan_with({1, -1}, 1).run(); }, "positive sum") == ErrorCode::invalid_argument);
  CHECK(refusal([&] { plan_with({1, 1}, 0).run(); }, "at least 1 iteration") == ErrorCode::invalid_argument);
  CHECK(refusal([&] { plan_with({1, NAN}, 1).run(); }, "PSF is NaN or infinite in float32 at index 1") ==
        ErrorCode::not_finite);
  data.values[17] = NAN;
  in.write(data);
  CHECK(refusal([&] { plan_with({1, 1}, 2).run(); }, "input is NaN or infinite in float32 at index 17") ==
        ErrorCode::not_finite);
}

TEST_CASE("matching keeps the statistics of the maps", "[devices]") {
  for (unsigned seed = 0; seed < seed_count(16); ++seed) {
    Random random(seed);
    const DType type = random.one_in(2) ? DType::float32 : DType::float64;
    const auto [shape, taps] = random_shapes(random, 600);
    const Grid image = random_grid(shape, type, random);
    const Grid bank = random_grid(inserted(taps, 0, random.up_to(45)), type, random);
    const Placed in = Placed::random(shape, type, random);
    const Placed templates(bank.shape, type,
                           own_memories().empty() || random.one_in(2) ? Location() : own_memories().front());
    in.write(image);
    templates.write(bank);
    const bool normalize = seed % 2 == 0;
    const Grid maps = match_maps(image, bank, normalize);
    const std::vector<Grid> results = matched(in, templates, type, normalize, random.one_in(2) ? kPlenty : 16384);
    const auto error = [&](int result, const std::function<Exact(const Line&)>& summary) {
      return relative_error(results[result], Grid(shape, reduce(maps, {0}, summary).values), 1);
    };
    const Grid chosen = map_values(results[1], [&](Exact best, const Dims& at) {
      return maps.at(inserted(at, 0, static_cast<Index>(best.real())));
    });
    const double worst =
        std::max({error(0, [](const Line& line) { return line[static_cast<Index>(index_of_maximum(line).real())]; }),
                  relative_error(chosen, results[0], 1), error(2, mean_of), error(3, variance_of)});
    CAPTURE(seed, normalize, to_string(shape), to_string(bank.shape));
    REQUIRE(worst <= tolerance(precision_of(type)));
    REQUIRE(error(3, variance_of) >= 0);
  }
}

TEST_CASE("normalised matching is stable on a large offset, and the lowest of equal templates wins", "[devices]") {
  const Index budget = GENERATE(kPlenty, Index{1} << 17);
  Random random(1);
  const Grid image = map_values(Grid({64, 80}), [&](Exact, const Dims& at) {
    return 30000 + (at[0] < 24 && at[1] < 24 ? 1 : static_cast<long double>(random.between(0, 512)) / 256);
  });
  // Every third template is the patch round (40, 50), and the others are noise or flat.
  const Grid bank = map_values(Grid({35, 9, 8}), [&](Exact, const Dims& at) {
    return at[0] % 3 == 2 ? image.at({36 + at[1], 46 + at[2]}) : Exact(at[0] == 0 ? 7 : random.between(0, 9));
  });
  const std::vector<Grid> results =
      matched(holding(image, DType::float32), holding(bank, DType::float32), DType::float32, true, budget);
  CHECK(std::abs(results[0].at({40, 50}) - 1.0L) < 1e-6);
  CHECK(std::ranges::all_of(results[0].values, [](Exact score) { return std::abs(score) <= 1; }));
  CHECK(std::ranges::all_of(results[1].values,
                            [](Exact best) { return best.real() == 2 || std::fmod(best.real(), 3) != 2; }));
  CHECK(results[1].at({40, 50}) == Exact(2));
  for (const Grid& result : results) CHECK(result.at({12, 12}) == Exact());
}

}  // namespace weft::test
