// Every length of the fused GPU kernel, in each of its roles.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "jobs/rig.hpp"
#include "spec/on_chip.hpp"

namespace weft::test {
namespace {

void check_on(Location gpu, const Scenario& job, const std::string& recipe) {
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
  CHECK(plan.describe().starts_with(recipe));
  plan.run();
  CHECK(job.error(out.read(), samples, taps) <= tolerance(precision_of(job.out_type)));
}

}  // namespace

TEST_CASE("every fused length is right, as rows and as columns", "[fused]") {
  const Location gpu = require_own_memories(1).front();
  if (gpu.kind != Location::Kind::gpu) SKIP("needs a GPU");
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
      check_on(gpu, job, "whole lines");
    }
    for (const DType type : {real_type(precision), complex_type(precision)}) {
      Scenario job;
      job.kind = Scenario::Kind::convolve;
      job.in_shape = {2, (is_complex(type) ? length : 2 * length) - 4};
      job.kernel_shape = {1, 5};
      job.in_type = job.kernel_type = job.out_type = type;
      job.axes = {1};
      job.boundary = Boundary::reflect;
      job.derive_convolution();
      check_on(gpu, job, "");
    }
  }
}

}  // namespace weft::test
