// Many small random jobs from several threads at once, each with a runtime of its own.
#include <malloc.h>

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <future>

#include "jobs/random_chain.hpp"
#include "support/seeds.hpp"

namespace weft::test {
namespace {

/// Empty if the job is right. Catch2's macros cannot be used from several threads.
std::string fault_in(unsigned seed) {
  Random random(seed);
  RuntimeOptions options = rig_options();
  options.fused_kernels = !random.one_in(4);
  if (random.one_in(2)) options.sharing = Sharing::fastest;
  if (options.cpus != 0 && own_memories().empty() && random.one_in(3)) options.cpus = 1;
  const Scenario job = random.one_in(2) ? Scenario::random_transform(random, random.up_to(2048))
                                        : Scenario::random_convolution(random, random.up_to(512));
  const Grid samples = random_grid(job.in_shape, job.in_type, random);
  const Grid taps = random_grid(job.kernel_shape, job.kernel_type, random);
  RandomChain chain(random, samples, job.in_type);
  const bool is_chain =
      is_floating(job.in_type) && samples.shape.size() < 5 && std::ranges::max(samples.shape) < 200 && random.one_in(2);
  for (int step = 0; is_chain && step < 2; ++step) chain.add(random.between(0, RandomChain::kKinds - 1));
  const ConstView result =
      is_chain ? chain.pipeline.result_of(job.in_shape, job.in_type) : ConstView(nullptr, job.out_type, job.out_shape);

  const Placed in = Placed::random(job.in_shape, job.in_type, random);
  const Placed kernel = Placed::random(job.kernel_shape, job.kernel_type, random);
  const bool in_place = result.shape == job.in_shape && result.type == job.in_type && random.one_in(2);
  const Placed out = in_place ? in : Placed::random(result.shape, result.type, random);
  in.write(samples);
  kernel.write(taps);
  const Index budget = random.one_in(2) ? Index{1} << 30 : result.shape.product() * 64 / random.up_to(64);
  const Plan plan = plan_with_budget(options, budget, [&](const Runtime& runtime) {
    return is_chain ? runtime.plan(chain.pipeline, in.array, out.array)
                    : plan_scenario(runtime, job, in.array, kernel.array, out.array);
  });
  random.one_in(2) ? plan.run() : plan.submit().wait();
  const double error =
      is_chain ? relative_error(out.read(), chain.grid, std::max(chain.largest, std::abs(samples.values.front()))) / 6
               : job.error(out.read(), samples, taps);
  if (error <= tolerance(precision_of(result.type))) return "";
  return "seed " + std::to_string(seed) + ": " + job.text() + chain.text + ", off by " +
         std::to_string(error / tolerance(precision_of(result.type))) + " tolerances\n";
}

std::string faults_in(unsigned first, unsigned end) {
  std::atomic<unsigned> next = first;
  const auto work = [&] {
    std::string faults;
    for (unsigned seed = next++; seed < end; seed = next++) {
      try {
        faults += fault_in(seed);
      } catch (const Error& error) {
        faults += "seed " + std::to_string(seed) + ": " + error.what() + "\n";
      }
    }
    return faults;
  };
  std::array<std::future<std::string>, 3> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  std::string faults;
  for (auto& thread : threads) faults += thread.get();
  return faults;
}

}  // namespace

TEST_CASE("random jobs from several threads are right, and memory levels off", "[stress]") {
  static_cast<void>(rig_options());
  const char* chosen = std::getenv("WEFT_TEST_SEED");
  const unsigned first = chosen == nullptr ? 0 : std::stoi(chosen);
  const unsigned count = seed_count(300);
  std::string faults = faults_in(first, first + count / 2);
  const std::size_t halfway = mallinfo2().uordblks;
  faults += faults_in(first + count / 2, first + count);
  INFO(faults);
  CHECK(faults.empty());
  // FFTW's wisdom and cuFFT's loaded kernels still grow a little.
  CHECK(mallinfo2().uordblks < halfway + halfway / 4 + (std::size_t{8} << 20));
}

}  // namespace weft::test
