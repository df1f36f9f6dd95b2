// Results whose axes lie in another order than the input's, with extents that fill vectors and leave some over.
#include <catch2/catch_test_macros.hpp>

#include "jobs/rig.hpp"
#include "support/seeds.hpp"
#include "support/step_oracle.hpp"

namespace weft::test {
namespace {

/// Half have an axis of a few channels.
Dims random_volume(Random& random) {
  Dims shape{random.between(9, 40), random.between(9, 40), random.between(9, 40)};
  if (random.one_in(2)) shape[random.between(0, 2)] = random.between(2, 4);
  return shape;
}

Placed in_any_order(const Dims& shape, DType type, Random& random) {
  Storage storage = Storage::packed(shape, type);
  Index span = 1;
  for (const Index axis : random.permutation(shape.size())) {
    storage.strides[axis] = span;
    span *= shape[axis];
  }
  return {shape, {{storage, Dims::filled(shape.size(), 0), Location::host()}}};
}

}  // namespace

TEST_CASE("a transform or a convolution along one axis takes any order to any other") {
  const Runtime runtime(rig_options());
  for (unsigned seed = 0; seed < seed_count(300); ++seed) {
    Random random(seed);
    const Index axis = random.between(0, 2);
    const auto precision = static_cast<Precision>(seed / 5 % 2);
    Scenario job;
    if (seed % 5 < 4) {
      job = Scenario::transform(static_cast<Scenario::Kind>(seed % 5), random_volume(random), {axis}, precision);
    } else {
      job.kind = Scenario::Kind::convolve;
      job.in_shape = random_volume(random);
      job.axes = {axis};
      job.kernel_shape = {1, 1, 1};
      job.kernel_shape[axis] = random.between(2, 9);
      job.in_type = job.kernel_type = job.out_type = random.one_in(2) ? real_type(precision) : complex_type(precision);
      job.derive_convolution();
    }
    INFO(job.text());
    const Grid samples = random_grid(job.in_shape, job.in_type, random);
    const Grid taps = random_grid(job.kernel_shape, job.kernel_type, random);
    const Placed in = in_any_order(job.in_shape, job.in_type, random);
    const Placed kernel(job.kernel_shape, job.kernel_type);
    const Placed out = in_any_order(job.out_shape, job.out_type, random);
    in.write(samples);
    kernel.write(taps);
    plan_scenario(runtime, job, in.array, kernel.array, out.array).run();
    CHECK(job.error(out.read(), samples, taps) <= tolerance(precision));
  }
}

TEST_CASE("a DCT along one axis takes any order to any other") {
  const Runtime runtime(rig_options());
  for (unsigned seed = 0; seed < seed_count(120); ++seed) {
    Random random(seed);
    const Dims shape = random_volume(random);
    const auto axis = static_cast<int>(random.between(0, 2));
    const int type = static_cast<int>(1 + seed % 4);
    CAPTURE(to_string(shape), axis, type);
    const Grid samples = random_grid(shape, DType::float32, random);
    const Placed in = in_any_order(shape, DType::float32, random);
    const Placed out = in_any_order(shape, DType::float32, random);
    in.write(samples);
    runtime.plan(Pipeline().dct({type, {axis}}), in.array, out.array).run();
    CHECK(relative_error(out.read(), trigonometric(samples, axis, false, type, false)) <=
          tolerance(Precision::float32));
  }
}

}  // namespace weft::test
