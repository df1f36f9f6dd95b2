// Each allocation, cuFFT call, read and write of a job fails in turn.
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fstream>
#include <weft/files.hpp>

#include "faults/injection.hpp"
#include "jobs/rig.hpp"
#include "support/seeds.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

/// `after_failure` checks what must have been kept, and `after_success` the result.
void fail_each_call(const std::function<void()>& job, const std::function<void()>& after_failure,
                    const std::function<void()>& after_success) {
  // The threads and buffers that a runtime starts on first use stay.
  job();
  after_success();
  const std::ptrdiff_t held = resources_held();
  int calls = 0;
  // A job on files makes thousands of like calls, so the later ones are sampled.
  for (;; calls += 1 + calls / static_cast<int>(seed_count(24))) {
    std::string error;
    fail_after(calls);
    try {
      job();
    } catch (const Error& thrown) {
      error = thrown.what();
    }
    const char* failed = end_faults();
    if (failed == nullptr) break;
    INFO("call " << calls << ", " << failed << ": " << error);
    REQUIRE(!error.empty());
    REQUIRE(resources_held() == held);
    after_failure();
  }
  CHECK(calls > 0);
  after_success();
}

std::string contents_of(const fs::path& path) { return {std::istreambuf_iterator(std::ifstream(path).rdbuf()), {}}; }

}  // namespace

TEST_CASE("a failure in a job in memory") {
  RuntimeOptions options = rig_options();
  options.fused_kernels = GENERATE(true, false);
  options.gpu_memory = GENERATE(0, 1 << 20);
  const Runtime runtime(options);
  for (unsigned seed = 0; seed < seed_count(4); ++seed) {
    Random random(seed);
    const Scenario job =
        seed % 2 == 0 ? Scenario::random_convolution(random, 5000) : Scenario::random_transform(random, 20000);
    INFO(job.text());
    const Placed in = Placed::random(job.in_shape, job.in_type, random);
    const Placed kernel(job.kernel_shape, job.kernel_type);
    const Placed out(job.out_shape, job.out_type);
    const Grid samples = random_grid(job.in_shape, job.in_type, random);
    const Grid taps = random_grid(job.kernel_shape, job.kernel_type, random);
    in.write(samples);
    kernel.write(taps);
    const std::vector<std::uint8_t> before = in.snapshot();
    fail_each_call([&] { plan_scenario(runtime, job, in.array, kernel.array, out.array).submit().wait(); },
                   [&] {
                     REQUIRE((in.snapshot() == before));
                     for (const DeviceInfo& device : runtime.info().devices) REQUIRE(device.held == 0);
                   },
                   [&] { REQUIRE(job.error(out.read(), samples, taps) <= tolerance(precision_of(job.out_type))); });
  }
}

TEST_CASE("a failure in a job on files that needs a scratch file") {
  const std::string extension = GENERATE(".npy", ".mrc", ".tif", ".h5");
  const fs::path folder = fs::temp_directory_path() / ("weft-faults-" + std::to_string(getpid()));
  fs::create_directory(folder);
  const std::shared_ptr<void> removal(nullptr, [&](void*) { fs::remove_all(folder); });
  const std::string input = folder / ("in" + extension);
  const std::string output = folder / ("out" + extension);
  const std::vector<float> ones(Index{8} * 128 * 128, 1);
  save(input, ConstView(ones.data(), {8, 128, 128}));
  const std::string input_before = contents_of(input);
  std::string output_before;

  RuntimeOptions options = rig_options();
  options.host_memory = 400 << 10;
  options.scratch_folder = folder;
  const Runtime runtime(options);
  INFO(extension);
  fail_each_call(
      [&] {
        const ArrayFile in = ArrayFile::open(input);
        const ArrayFile out = ArrayFile::create(output, in.info());
        runtime.plan(Pipeline().rfft().irfft().scale(2), in.view(), out.view()).run();
        out.commit();
      },
      [&] {
        REQUIRE((contents_of(input) == input_before && contents_of(output) == output_before));
        REQUIRE(std::distance(fs::directory_iterator(folder), {}) == 2);
      },
      [&] {
        output_before = contents_of(output);
        const Array result = load(output);
        REQUIRE(std::all_of(result.data<float>(), result.data<float>() + ones.size(),
                            [](float value) { return std::abs(value - 2) < 1e-5; }));
      });
}

}  // namespace weft::test
