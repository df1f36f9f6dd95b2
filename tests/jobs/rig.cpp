#include "jobs/rig.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>

#include "support/seeds.hpp"

namespace weft::test {
namespace {

/// Keeps StarPU running from test to test, and holds the tests' own arrays outside the budgets under test.
std::optional<Runtime> keeper;

/// WEFT_TEST_DEVICES, and the number that it starts with.
std::pair<std::string, int> chosen_devices() {
  const char* chosen = std::getenv("WEFT_TEST_DEVICES");
  const std::string name = chosen == nullptr ? "cpu" : chosen;
  return {name, std::max(static_cast<int>(std::strtol(name.c_str(), nullptr, 10)), 1)};
}

struct RigLifetime : Catch::EventListenerBase {
  using EventListenerBase::EventListenerBase;

  void testRunStarting(const Catch::TestRunInfo& /*run*/) override {
    constexpr int kAllSkipped = 4;
    const auto [name, count] = chosen_devices();
    if (!name.contains("gpu") || gpu_count() >= count) return;
    std::puts("skipped: too few GPUs");
    std::exit(kAllSkipped);
  }

  void testRunEnded(const Catch::TestRunStats& /*stats*/) override { keeper.reset(); }
};
CATCH_REGISTER_LISTENER(RigLifetime)

const Runtime& kept_runtime() {
  rig_options();
  return *keeper;
}

Array on_host(const Array& block) {
  Array copy(block.shape, block.type());
  kept_runtime().copy(block, copy);
  return copy;
}

}  // namespace

RuntimeOptions rig_options() {
  const auto [name, count] = chosen_devices();
  RuntimeOptions options;
  options.sharing = Sharing::even;
  options.gpus.emplace();
  if (name.contains("gpu")) {
    for (int gpu = 0; gpu < count; ++gpu) options.gpus->push_back(gpu);
    if (name != "gpu+cpu") options.cpus = 0;
  }
  if (!keeper) {
    keeper.emplace(options);
    const int devices = name.ends_with("-nodes") ? count : 1 + static_cast<int>(options.gpus->size());
    REQUIRE(std::ssize(keeper->info().devices) == devices);
  }
  return options;
}

std::vector<Location> own_memories() {
  std::vector<Location> locations;
  for (const DeviceInfo& device : kept_runtime().info().devices) {
    if (device.location != Location::host()) locations.push_back(device.location);
  }
  return locations;
}

std::vector<Location> require_own_memories(std::size_t count) {
  if (own_memories().size() < count) SKIP("too few devices with their own memory");
  return own_memories();
}

Location require_gpu() {
  const Location gpu = require_own_memories(1).front();
  if (gpu.kind != Location::Kind::gpu) SKIP("needs a GPU");
  return gpu;
}

Plan plan_with_budget(RuntimeOptions options, Index budget, const std::function<Plan(const Runtime&)>& plan) {
  for (int attempt = 1;; ++attempt) {
    options.gpu_memory = std::max<Index>(budget, 1);
    try {
      return plan(Runtime(options));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::budget_too_small || attempt == 2) throw;
      budget = bytes_needed(error);
    }
  }
}

Placed::Placed(const Dims& shape, const std::vector<Part>& parts, Memory host_memory)
    : array(shape, {}), parts_(parts) {
  for (const auto& [storage, start, location] : parts) {
    const Dims size{storage.bytes};
    const bool pinned = location == Location::host() && host_memory == Memory::pinned;
    const Array& block = blocks_.emplace_back(pinned ? Array::pinned(size, DType::uint8)
                                                     : kept_runtime().make_array(size, DType::uint8, location));
    const std::vector<std::uint8_t> poison(storage.bytes, 0xff);
    kept_runtime().copy(ConstView(poison.data(), size), block);
    array.pieces.push_back({start, View(block.data<std::uint8_t>() + storage.first, storage.type, storage.shape,
                                        storage.strides, location)});
  }
}

Placed::Placed(const Dims& shape, DType type, Location location)
    : Placed(shape, {{Storage::packed(shape, type), Dims::filled(shape.size(), 0), location}}) {}

Placed Placed::random(const Dims& shape, DType type, Random& random) {
  std::vector<Location> locations = own_memories();
  const Index choice = locations.empty() ? 0 : random.between(0, 3);
  if (choice <= 1) locations = {Location::host()};
  if (choice == 2) locations = {locations[random.between(0, std::ssize(locations) - 1)]};
  const Index axis = random.between(0, shape.size() - 1);
  const Index count = std::min<Index>(std::ssize(locations), shape[axis]);
  std::vector<Part> parts;
  for (Index slab = 0; slab < count; ++slab) {
    Dims start = Dims::filled(shape.size(), 0);
    Dims extent = shape;
    start[axis] = shape[axis] * slab / count;
    extent[axis] = shape[axis] * (slab + 1) / count - start[axis];
    parts.push_back({Storage::random(extent, type, random), start, locations[slab]});
  }
  return {shape, parts, random.one_in(2) ? Memory::pinned : Memory::pageable};
}

void Placed::write(const Grid& grid) const {
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const Array copy = on_host(blocks_[index]);
    parts_[index].storage.write(grid, parts_[index].start, static_cast<std::byte*>(copy.view().data));
    kept_runtime().copy(copy, blocks_[index]);
  }
}

Grid Placed::read() const {
  Grid grid(array.shape);
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    parts_[index].storage.read(static_cast<std::byte*>(on_host(blocks_[index]).view().data), parts_[index].start, grid);
  }
  return grid;
}

std::vector<std::uint8_t> Placed::snapshot() const {
  std::vector<std::uint8_t> bytes;
  for (const Array& block : blocks_) {
    const Array copy = on_host(block);
    bytes.insert(bytes.end(), copy.data<std::uint8_t>(), copy.data<std::uint8_t>() + copy.shape[0]);
  }
  return bytes;
}

std::string Placed::text() const {
  std::string text;
  for (const auto& [storage, start, location] : parts_) {
    text += "[" + to_string(storage.shape) + " by " + to_string(storage.strides, ",") + " +" +
            std::to_string(storage.first) +
            (location == Location::host() ? " on the host]" : " on device " + std::to_string(location.number) + "]");
  }
  return text;
}

Plan plan_scenario(const Runtime& runtime, const Scenario& job, const Input& in, const Input& kernel,
                   const Output& out) {
  if (!job.convolves())
    return runtime.plan_fft(static_cast<FftKind>(job.kind), in, out, {job.axes, static_cast<Norm>(job.norm)});
  const ConvolutionOptions options{static_cast<Mode>(job.mode), job.boundary, job.axes, job.origin};
  return job.kind == Scenario::Kind::convolve ? runtime.plan_convolution(in, kernel, out, options)
                                              : runtime.plan_correlation(in, kernel, out, options);
}

std::vector<Grid> results_everywhere(const Scenario& job, const Grid& in, const Grid& kernel) {
  const Placed taps(job.kernel_shape, job.kernel_type);
  taps.write(kernel);
  std::vector<Grid> results;
  const auto run = [&](Location location, Index budget) {
    const Placed source(job.in_shape, job.in_type, location);
    const Placed target(job.out_shape, job.out_type, location);
    source.write(in);
    const std::vector<std::uint8_t> before = source.snapshot();
    plan_with_budget(rig_options(), budget, [&](const Runtime& runtime) {
      return plan_scenario(runtime, job, source.array, taps.array, target.array);
    }).run();
    REQUIRE((source.snapshot() == before));
    results.push_back(target.read());
  };
  constexpr Index kPlenty = Index{1} << 32;
  run(Location::host(), kPlenty);
  if (const std::vector<Location> memories = own_memories(); !memories.empty()) {
    run(Location::host(), job.out_shape.product() * static_cast<Index>(size_of(job.out_type)) / 2);
    run(memories.back(), kPlenty);
  }
  return results;
}

ErrorCode refusal(const std::function<void()>& call, const std::string& words) {
  try {
    call();
  } catch (const Error& error) {
    CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring(words));
    return error.code();
  }
  FAIL("nothing was thrown, where the error should say: " << words);
  return {};
}

}  // namespace weft::test
