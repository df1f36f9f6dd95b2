// Images whose last axis is a few channels, which are too few lines to fill a vector.
#include <catch2/catch_test_macros.hpp>

#include "jobs/rig.hpp"
#include "support/seeds.hpp"
#include "support/step_oracle.hpp"

namespace weft::test {
namespace {

Dims random_image(Random& random) { return {random.between(2, 30), random.between(3, 90), random.between(2, 8)}; }

void check(const Scenario& job, Random& random) {
  INFO(job.text());
  const Grid samples = random_grid(job.in_shape, job.in_type, random);
  const Grid taps = random_grid(job.kernel_shape, job.kernel_type, random);
  for (const Grid& result : results_everywhere(job, samples, taps))
    CHECK(job.error(result, samples, taps) <= tolerance(precision_of(job.out_type)));
}

}  // namespace

TEST_CASE("each channel has its own transform") {
  for (unsigned seed = 0; seed < seed_count(60); ++seed) {
    Random random(seed);
    const Dims shape = random_image(random);
    check(
        Scenario::transform(static_cast<Scenario::Kind>(seed % 4), shape, {0, 1}, static_cast<Precision>(seed / 4 % 2)),
        random);
  }
}

TEST_CASE("each channel has its own convolution, with one kernel or with its own") {
  constexpr std::array kTypes{DType::float32, DType::float64, DType::complex64};
  for (unsigned seed = 0; seed < seed_count(60); ++seed) {
    Random random(seed);
    Scenario job;
    job.kind = Scenario::Kind::convolve;
    job.in_shape = random_image(random);
    job.axes = random.one_in(2) ? Dims{1} : Dims{0, 1};
    job.kernel_shape = {random.one_in(2) ? job.in_shape[0] : 1, random.up_to(9),
                        random.one_in(2) ? job.in_shape[2] : 1};
    job.in_type = job.kernel_type = job.out_type = kTypes.at(seed % 3);
    job.boundary = static_cast<Boundary>(seed % 5);
    job.derive_convolution();
    check(job, random);
  }
}

TEST_CASE("each channel has its own DCT") {
  const Runtime runtime(rig_options());
  for (unsigned seed = 0; seed < seed_count(30); ++seed) {
    Random random(seed);
    const Dims shape = random_image(random);
    const int type = static_cast<int>(1 + seed % 4);
    CAPTURE(to_string(shape), type);
    const Grid samples = random_grid(shape, DType::float32, random);
    const Placed image(shape, DType::float32);
    image.write(samples);
    runtime.plan(Pipeline().dct({type, {1}}), image.array, image.array).run();
    CHECK(relative_error(image.read(), trigonometric(samples, 1, false, type, false)) <= tolerance(Precision::float32));
  }
}

}  // namespace weft::test
