// Budgets, spread arrays, and what moves between devices.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <thread>

#include "jobs/rig.hpp"
#include "support/seeds.hpp"

namespace weft::test {
namespace {

constexpr DType kComplex = DType::complex64;

Placed random_on_host(const Dims& shape, unsigned seed) {
  Random random(seed);
  Placed placed(shape, kComplex);
  placed.write(random_grid(shape, kComplex, random));
  return placed;
}

Grid fetch(const Runtime& runtime, const Array& array) {
  const Placed copy(array.shape, array.type());
  runtime.copy(array, copy.array);
  return copy.read();
}

}  // namespace

TEST_CASE("a large transform is cut into tasks for every device", "[devices]") {
  const Runtime runtime(rig_options());
  const Array data({128, 128, 128}, kComplex);
  const Plan plan = runtime.plan_fft(FftKind::fft, data, data);
  CHECK(plan.stats().predicted);
  plan.run();
  const Stats stats = plan.stats();
  CHECK_FALSE(stats.predicted);
  const std::vector<DeviceInfo> devices = runtime.info().devices;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    INFO(devices[index].name << '\n' << plan.describe());
    CHECK(stats.devices[index].tasks >= devices[index].workers);
    CHECK((stats.devices[index].busy_seconds > 0) == (devices[index].workers > 0));
    if (index > 0) CHECK(std::min(stats.devices[index].bytes_in, stats.devices[index].bytes_out) > 0);
  }
}

TEST_CASE("a spread transform with transposed output exchanges each element at most once", "[devices]") {
  const std::vector<Location> memories = require_own_memories(2);
  const Index holders = std::ssize(memories);
  const Runtime runtime(rig_options());
  const Dims shape{24, 48, 20};
  const Placed original = random_on_host(shape, 1);
  const Array field = runtime.make_spread_array(shape, kComplex, 0);
  const Array spectrum = runtime.make_spread_array(shape, kComplex, 1);
  REQUIRE(std::ssize(field.pieces) == holders);
  const Plan forward = runtime.plan_fft(FftKind::fft, field, spectrum);
  const Plan inverse = runtime.plan_fft(FftKind::ifft, spectrum, field);
  runtime.copy(original.array, field);
  forward.run();
  CHECK(relative_error(fetch(runtime, spectrum), dft(original.read(), {0, 1, 2}, -1)) <= 2e-6);
  inverse.run();
  const Placed first(shape, kComplex);
  runtime.copy(field, first.array);
  CHECK(relative_error(first.read(), original.read()) <= 2e-6);

  for (const Plan* plan : {&forward, &inverse}) {
    Index exchanged = 0;
    for (const LinkStats& link : plan->stats().links) {
      CHECK((link.from != "cpu" && link.to != "cpu"));
      exchanged += link.bytes;
    }
    CHECK(exchanged == shape.product() * 8 * (holders - 1) / holders);
  }

  const std::vector<std::uint8_t> expected = first.snapshot();
  int mismatches = 0;
  for (int round = 0; round < (memories.front().kind == Location::Kind::gpu ? 200 : 10); ++round) {
    runtime.copy(original.array, field);
    forward.run();
    inverse.run();
    runtime.copy(field, first.array);
    mismatches += first.snapshot() == expected ? 0 : 1;
  }
  CHECK(mismatches == 0);
}

TEST_CASE("any list of GPUs gives the same answer", "[devices]") {
  if (require_own_memories(2).front().kind != Location::Kind::gpu) SKIP("needs two GPUs");
  const Placed in = random_on_host({32, 48, 20}, 2);
  const Grid expected = dft(in.read(), {0, 1, 2}, -1);
  for (const std::vector<int>& gpus : {std::vector{0, 1}, {1, 0}, {1}}) {
    RuntimeOptions options = rig_options();
    options.gpus = gpus;
    const Placed out(in.array.shape, kComplex);
    Runtime(options).plan_fft(FftKind::fft, in.array, out.array).run();
    CHECK(relative_error(out.read(), expected) <= 2e-6);
  }
}

TEST_CASE("a budget that is too small is refused with the bytes needed, and those are enough", "[devices]") {
  require_own_memories(1);
  const Placed in = random_on_host({64, 300}, 3);
  const Placed out(in.array.shape, kComplex);
  RuntimeOptions options = rig_options();
  options.gpu_memory = 1024;
  const auto plan = [&](const Runtime& runtime) { return runtime.plan_fft(FftKind::fft, in.array, out.array); };
  CHECK(refusal([&] { plan(Runtime(options)); }, "bytes of GPU memory, but only 1024") == ErrorCode::budget_too_small);
  plan_with_budget(options, 1024, plan).run();
  CHECK(relative_error(out.read(), dft(in.read(), {0, 1}, -1)) <= 2e-6);
}

TEST_CASE("plans that each need the whole budget share it", "[devices]") {
  require_own_memories(1);
  RuntimeOptions options = rig_options();
  options.gpu_memory = 1 << 19;
  const Runtime runtime(options);
  const Dims shape{64, 64, 128};
  const Placed data = random_on_host(shape, 4);
  const Grid original = data.read();
  const Plan forward = runtime.plan_fft(FftKind::fft, data.array, data.array);
  const Plan inverse = runtime.plan_fft(FftKind::ifft, data.array, data.array);
  forward.run();
  CHECK(relative_error(data.read(), dft(original, {0, 1, 2}, -1)) <= 2e-6);
  inverse.run();
  CHECK(relative_error(data.read(), original) <= 2e-6);
  for (const DeviceInfo& device : runtime.info().devices) {
    if (device.location != Location::host()) CHECK((device.held > 0 && device.held <= options.gpu_memory));
  }
}

TEST_CASE("plans give their memory back", "[devices]") {
  require_own_memories(1);
  RuntimeOptions options = rig_options();
  options.gpu_memory = 256 << 20;
  const Runtime runtime(options);
  for (Index length = 1000; length < 1000 + seed_count(20); ++length) {
    const Array data({8, length}, kComplex);
    runtime.plan_fft(FftKind::fft, data, data, {{1}}).run();
  }
  for (const DeviceInfo& device : runtime.info().devices) CHECK(device.held == 0);
}

// It reads the GPU's free memory, so nothing else may use the GPU meanwhile.
TEST_CASE("two thousand different plans leave the GPU within its budget", "[.alone]") {
  const Location gpu = require_own_memories(1).front();
  RuntimeOptions options = rig_options();
  const Runtime observer(options);
  options.gpu_memory = 256 << 20;
  const Runtime runtime(options);
  const Array block = runtime.make_array({8, 3000}, kComplex, gpu);
  const Index free_at_first = observer.info().devices.back().available;
  Index least_free = free_at_first;
  for (Index length = 1000; length < 3000; ++length) {
    const View data(block.view().data, kComplex, {8, length}, {}, gpu);
    const Plan plan = runtime.plan_fft(FftKind::fft, data, data, {{1}});
    plan.run();
    if (length % 50 == 0) least_free = std::min(least_free, observer.info().devices.back().available);
  }
  CHECK(free_at_first - least_free <= options.gpu_memory);
}

TEST_CASE("submitted runs of one plan take turns, in order", "[devices]") {
  const Dims shape{40, 64, 50};
  const Placed data = random_on_host(shape, 5);
  const Grid original = data.read();
  const Plan plan = Runtime(rig_options()).plan_fft(FftKind::fft, data.array, data.array, {{}, Norm::ortho});
  std::vector<Job> jobs;
  jobs.reserve(4);
  for (int round = 0; round < 4; ++round) jobs.push_back(plan.submit());
  jobs.back().wait();
  for (Job& job : jobs) job.wait();
  CHECK(std::all_of(jobs.begin(), jobs.end(), std::mem_fn(&Job::done)));
  CHECK(relative_error(data.read(), original) <= 2e-6);
}

TEST_CASE("a plan for pinned arrays runs on pageable ones", "[devices]") {
  const Runtime runtime(rig_options());
  const Dims shape{GENERATE(16, 1024), 1024};
  const Array pinned = Array::pinned(shape, DType::complex64);
  const Plan plan = runtime.plan_fft(FftKind::fft, pinned, pinned, {{}, Norm::forward});
  std::vector<std::complex<float>> values(shape.product(), 1);
  const View view(values.data(), shape);
  plan.run(view, view);
  values.front() -= 1;
  CHECK(std::ranges::all_of(values, [](std::complex<float> value) { return std::abs(value) < 1e-6; }));
}

TEST_CASE("threads make, run and destroy plans at once", "[devices]") {
  const Runtime runtime(rig_options());
  std::atomic<int> right = 0;
  // Synthetic nodes have more spinning workers than the machine has cores, which makes each run slow.
  const Index rounds = std::getenv("HWLOC_SYNTHETIC") == nullptr ? 200 : 10;
  const auto work = [&](Index thread) {
    for (Index round = 0; round < rounds; ++round) {
      const Dims shape{4 + thread, 8 + round % 16};
      std::vector<std::complex<float>, PinnedAllocator<std::complex<float>>> values(shape.product(), 1);
      const View view(values.data(), shape);
      runtime.plan_fft(FftKind::fft, view, view, {{}, Norm::forward}).run();
      right += std::abs(values[0] - 1.0F) + std::abs(values.back()) < 1e-5 ? 1 : 0;
    }
  };
  {
    std::array<std::jthread, 8> threads;
    for (std::size_t thread = 0; thread < threads.size(); ++thread) threads.at(thread) = std::jthread(work, thread);
  }
  CHECK(right == static_cast<int>(8 * rounds));
}

}  // namespace weft::test
