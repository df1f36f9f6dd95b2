// Jobs in random boxes over ranks, against what one process must give.
#include <catch2/catch_test_macros.hpp>
#include <numbers>
#include <weft/pointwise.hpp>

#include "jobs/random_chain.hpp"
#include "ranks/boxes.hpp"
#include "support/seeds.hpp"

namespace weft::test {
namespace {

using Planner = std::function<Plan(const Input&, const Output&)>;

struct Trial {
  const Grid& samples;
  DType in_type;
  const Grid& expected;
  DType out_type;
  bool may_overlap = false;
  MPI_Comm communicator = MPI_COMM_WORLD;

  /// The expected result, with this rank's box as it came out.
  [[nodiscard]] Grid run(Random& random, const Planner& planner) const {
    int ranks = 0;
    MPI_Comm_size(communicator, &ranks);
    const auto part = [&](const Dims& shape, DType type) {
      return Part(shape, random_boxes(shape, ranks, random)[rank_in(communicator)], type, random);
    };
    const Part in = part(samples.shape, in_type);
    const bool in_place = may_overlap && samples.shape == expected.shape && in_type == out_type && random.one_in(2);
    const Part out = in_place ? in : part(expected.shape, out_type);
    const Plan plan = planner(in.array, out.array);
    UNSCOPED_INFO(plan.describe());
    for (Index runs = random.between(1, 2); runs > 0; --runs) {
      in.write(samples);
      runs == 1 ? plan.run(in.array, out.array) : plan.run();
    }
    if (!in_place && in.read_into(samples).values != samples.values) FAIL("the input has changed");
    return out.read_into(expected);
  }
};

void check(const Runtime& runtime, const Scenario& job, Random& random, MPI_Comm communicator = MPI_COMM_WORLD) {
  INFO(job.text());
  const Grid samples = random_grid(job.in_shape, job.in_type, random);
  const Grid taps = random_grid(job.kernel_shape, job.kernel_type, random);
  const Placed kernel = Placed::random(job.kernel_shape, job.kernel_type, random);
  kernel.write(taps);
  const Grid expected = job.expected(samples, taps);
  const Grid result = Trial{samples, job.in_type, expected, job.out_type, !job.convolves(), communicator}.run(
      random, [&](const Input& in, const Output& out) { return plan_scenario(runtime, job, in, kernel.array, out); });
  REQUIRE(job.error(result, samples, taps) <= tolerance(precision_of(job.out_type)));
}

/// In a box of the spectrum of a spike at (1, 1, 1), which turns once along each axis.
Index wrong_bins(const std::complex<float>* bins, const Box& box, const Dims& shape, double height) {
  std::array<std::vector<std::complex<double>>, 3> turns;
  for (int axis = 0; axis < 3; ++axis) {
    const double step = -2 * std::numbers::pi / static_cast<double>(shape[axis]);
    for (Index bin = 0; bin < box.extent[axis]; ++bin)
      turns.at(axis).push_back(std::polar(1.0, step * static_cast<double>(box.start[axis] + bin)));
  }
  Index wrong = 0;
  for (const std::complex<double> plane : turns[0]) {
    for (const std::complex<double> row : turns[1]) {
      for (const std::complex<double> column : turns[2])
        wrong += std::norm(std::complex<double>(*bins++) / height - plane * row * column) < 4e-12 ? 0 : 1;
    }
  }
  return wrong;
}

}  // namespace

TEST_CASE("random transforms in random boxes") {
  for (unsigned seed = 0; seed < seed_count(80); ++seed) {
    CAPTURE(seed);
    Random random(seed + 3000);
    check(world(), Scenario::random_transform(random, random.up_to(64) * 64), random);
  }
}

TEST_CASE("random convolutions in random boxes") {
  for (unsigned seed = 0; seed < seed_count(80); ++seed) {
    CAPTURE(seed);
    Random random(seed + 4000);
    check(world(), Scenario::random_convolution(random, random.up_to(64) * 32), random);
  }
}

TEST_CASE("random pipelines in random boxes") {
  for (unsigned seed = 0; seed < seed_count(120); ++seed) {
    Random random(seed + 5000);
    const DType type = std::array{DType::float32, DType::float64, DType::complex64, DType::complex128}.at(seed % 4);
    const Grid samples = random_grid(random_shape(random, 1500), type, random);
    RandomChain chain(random, samples, type);
    const Index steps = random.between(1, 4);
    for (Index step = 0; step < steps && chain.grid.shape.product() < 4000 && chain.largest < 1e8; ++step)
      chain.add(random.between(0, RandomChain::kKinds - 1));
    CAPTURE(seed, to_string(samples.shape), chain.text);
    const bool may_convolve = chain.text.contains(" 13@");
    const Grid result =
        Trial{samples, type, chain.grid, chain.pipeline.result_of(samples.shape, type).type, !may_convolve}.run(
            random, [&](const Input& in, const Output& out) { return world().plan(chain.pipeline, in, out); });
    REQUIRE(relative_error(result, chain.grid, std::max(chain.largest, std::abs(samples.values.front()))) <=
            static_cast<double>(3 * steps) * tolerance(precision_of(type)));
  }
}

TEST_CASE("a functor and a long reduction see indices in the whole array") {
  const Grid zeros({5000, 3});
  const auto peak = [](double /*value*/, const Position& index) {
    return -std::abs(static_cast<double>(3 * index[0] + index[1]) - 12346);
  };
  for (unsigned seed = 0; seed < 6; ++seed) {
    Random random(seed);
    for (const bool is_index : {true, false}) {
      Pipeline pipeline = Pipeline().apply(pointwise<double>(peak));
      is_index ? pipeline.index_of_maximum() : pipeline.mean();
      const Grid expected({1, 1}, {is_index ? 12346 : -(12346.0L * 12347 + 2653.0L * 2654) / 2 / 15000});
      const Grid result = Trial{zeros, DType::float64, expected, DType::float64}.run(
          random, [&](const Input& in, const Output& out) { return world().plan(pipeline, in, out); });
      REQUIRE(relative_error(result, expected) < 1e-14);
    }
  }
}

TEST_CASE("a reduction sends summaries, not samples") {
  const Dims shape{Index{1024} * size_of_world(), 8};
  const std::vector<float> ones(Index{1024} * 8, 1);
  float sum = 0;
  const Plan plan = world().plan(Pipeline().sum(),
                                 mpi::part_of(shape, {Index{1024} * rank_in(), 0}, ConstView(ones.data(), {1024, 8})),
                                 mpi::part_of({1}, {0}, View(&sum, {rank_in() == 0 ? 1 : 0})));
  plan.run();
  CHECK(sum == static_cast<float>(rank_in() == 0 ? shape.product() : 0));
  for (const LinkStats& link : plan.stats().links) CHECK((!link.to.starts_with("rank") || link.bytes < 1024));
}

TEST_CASE("an array large enough to travel in many pieces and in waves, under a budget too") {
  const Dims shape{192, 250, 384};
  const auto part = [&](bool transposed, Location location) {
    const Box box = propose_box(shape, rank_in(), size_of_world(), transposed);
    const Array block = world().make_array(box.extent, DType::complex64, location);
    return Array(mpi::part_of(shape, box.start, block.view()), std::make_shared<Array>(block));
  };
  const Location device = world().info().devices.back().location;
  const Array field = part(false, device);
  const Array spike(field.view().shape, DType::complex64);
  float height = 0;
  for (const auto& [budget, location] :
       {std::pair(Index{0}, device), {Index{0}, Location::host()}, {Index{24} << 20, device}}) {
    const Array spectrum = part(true, location);
    const Box box = propose_box(shape, rank_in(), size_of_world(), true);
    ++height;
    std::fill_n(spike.data<std::complex<float>>(), spike.shape.product(), 0);
    if (rank_in() == 0) spike.data<std::complex<float>>()[(shape[1] + 1) * shape[2] + 1] = height;
    world().copy(spike, field.view());
    const Runtime runtime = mpi::make_runtime(MPI_COMM_WORLD, {.gpus = rig_options().gpus, .gpu_memory = budget});
    const Plan plan = runtime.plan_fft(FftKind::fft, field, spectrum);
    plan.run();
    const Array result(box.extent, DType::complex64);
    world().copy(spectrum.view(), result);
    CHECK(wrong_bins(result.data<std::complex<float>>(), box, shape, height) == 0);
    Index sent = 0;
    for (const LinkStats& link : plan.stats().links) sent += link.to.starts_with("rank") ? link.bytes : 0;
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK(sent * size_of_world() <= 8 * shape.product() * (size_of_world() - 1) * 102 / 100);
  }
}

TEST_CASE("two sub-communicators work side by side") {
  static_cast<void>(world());
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() % 2, -rank_in(), &half);
  const Runtime runtime = mpi::make_runtime(half, {.gpus = rig_options().gpus});
  for (unsigned seed = 0; seed < 10; ++seed) {
    Random random(2 * seed + rank_in() % 2);
    check(runtime, Scenario::random_transform(random, 2000), random, half);
  }
  MPI_Comm_free(&half);
}

}  // namespace weft::test
