// Random jobs through the public interface, against direct sums.
#include <catch2/catch_test_macros.hpp>

#include "jobs/rig.hpp"
#include "support/seeds.hpp"

namespace weft::test {
namespace {

void check(const Scenario& job, Random& random) {
  const Placed in = Placed::random(job.in_shape, job.in_type, random);
  const Placed kernel = Placed::random(job.kernel_shape, job.kernel_type, random);
  const bool in_place = job.in_shape == job.out_shape && job.in_type == job.out_type && random.one_in(2);
  const Placed out = in_place ? in : Placed::random(job.out_shape, job.out_type, random);
  const Grid samples = random_grid(job.in_shape, job.in_type, random);
  const Grid taps = random_grid(job.kernel_shape, job.kernel_type, random);
  in.write(samples);
  kernel.write(taps);
  const std::vector<std::uint8_t> before = in.snapshot();

  RuntimeOptions options = rig_options();
  options.fused_kernels = !random.one_in(4);
  if (random.one_in(4)) options.sharing = Sharing::fastest;
  const Index budget = random.one_in(2) ? Index{1} << 30 : job.out_shape.product() * 64 / random.up_to(64);
  INFO(job.text() << ", budget " << budget << (options.fused_kernels ? "" : ", cuFFT only") << "\nin " << in.text()
                  << "\nkernel " << kernel.text() << "\nout " << (in_place ? "in place" : out.text()));
  const Plan plan = plan_with_budget(options, budget, [&](const Runtime& runtime) {
    return plan_scenario(runtime, job, in.array, kernel.array, out.array);
  });
  INFO(plan.describe());
  if (random.one_in(2)) {
    plan.run();
  } else {
    plan.submit().wait();
  }
  CHECK(job.error(out.read(), samples, taps) <= tolerance(precision_of(job.out_type)));
  if (!in_place) CHECK((in.snapshot() == before));
}

}  // namespace

TEST_CASE("random transforms agree with direct sums", "[devices]") {
  for (unsigned seed = 0; seed < seed_count(100); ++seed) {
    CAPTURE(seed);
    Random random(seed + 1000);
    check(Scenario::random_transform(random, random.up_to(256) * 128), random);
  }
}

TEST_CASE("random convolutions agree with direct sums", "[devices]") {
  for (unsigned seed = 0; seed < seed_count(80); ++seed) {
    CAPTURE(seed);
    Random random(seed + 2000);
    check(Scenario::random_convolution(random, random.up_to(256) * 128), random);
  }
}

}  // namespace weft::test
