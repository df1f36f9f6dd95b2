// What the planner chooses for large jobs, judged from the graph alone.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <set>

#include "planner/machines.hpp"

namespace weft::test {
namespace {

using plan::kHost;
constexpr Index kGiB = Index{1} << 30;

struct Tally {
  Index uploaded = 0;
  Index downloaded = 0;
  Index exchanged = 0;
  std::vector<double> work;  ///< seconds, by device
  int working_devices = 0;

  Tally(const plan::Blueprint& blueprint, const plan::Machine& machine) : work(machine.size()) {
    for (const plan::Op& op : blueprint.run.ops) {
      if (op.kind == plan::Op::Kind::transfer)
        (op.source == kHost ? uploaded : op.device == kHost ? downloaded : exchanged) += op.copy().shape.bytes();
      if (op.kind == plan::Op::Kind::task) work[op.device] += op.seconds;
    }
    for (int device = 0; device < machine.size(); ++device) {
      working_devices += work[device] > 0 ? 1 : 0;
      CHECK(blueprint.bytes_on(device) <= machine.devices[device].memory);
    }
  }
};

Scenario transform(const Dims& shape, Scenario::Kind kind = Scenario::Kind::fft) {
  return Scenario::transform(kind, shape, all_axes(shape.size()), Precision::float32);
}

Scenario convolution(const Dims& shape, const Dims& kernel, int mode = 1) {
  Scenario job;
  job.kind = Scenario::Kind::convolve;
  job.in_shape = shape;
  job.kernel_shape = kernel;
  job.in_type = job.out_type = DType::float32;
  job.axes = all_axes(shape.size());
  job.mode = mode;
  job.derive_convolution();
  return job;
}

plan::Blueprint plan_on(const Scenario& job, const plan::Machine& machine, const std::vector<int>& devices = {kHost},
                        int out_axis = 0) {
  UserArrays arrays(machine);
  const plan::Field in = arrays.add(job.in_shape, job.in_type, devices);
  const plan::Field kernel = arrays.add(job.kernel_shape, job.kernel_type, {kHost});
  return plan_scenario(job, in, kernel, arrays.add(job.out_shape, job.out_type, devices, out_axis), machine);
}

}  // namespace

TEST_CASE("a job that fits on the GPU that holds it is one task") {
  const plan::Machine machine = invented_machine(2, 70 * kGiB, 8);
  for (const Scenario& job : {transform({512, 512, 512}), convolution({512, 1024, 1024}, {65, 33, 33})}) {
    const plan::Blueprint blueprint = plan_on(job, machine, {2});
    REQUIRE(blueprint.run.ops.size() == 1);
    CHECK(blueprint.run.ops.front().device == 2);
  }
}

TEST_CASE("only a job that repays waking the workers leaves the caller's thread, and its prediction counts that") {
  const plan::Machine cores = invented_machine(0, 0, 8);
  CHECK(plan_on(transform({16, 16}), cores).run.is_serial);
  CHECK(!plan_on(transform({2048, 2048}), cores).run.is_serial);
  const plan::Machine gpu = invented_machine(1, 70 * kGiB, 0);
  CHECK(plan_on(transform({512, 512, 512}), gpu, {1}).run.is_serial);
  const plan::Blueprint short_trip = plan_on(transform({256, 256}), gpu);
  CHECK(short_trip.run.is_serial);
  CHECK(short_trip.run.ops.size() == 3);
  Scenario rows = transform({4096, 4096});
  rows.axes = {1};
  const plan::Blueprint streamed = plan_on(rows, gpu);
  CHECK(!streamed.run.is_serial);
  CHECK(streamed.seconds > streamed.timeline.back().end);
}

TEST_CASE("a job that waits for the disk gains nothing from more devices") {
  plan::Machine machine = invented_machine(GENERATE(1, 4), 70 * kGiB, 4);
  machine.disk = machine.size();
  machine.devices.push_back({.name = "disk", .workers = 0, .memory = 1024 * kGiB, .pinned = {1.5e9, 3e9, 1.2e9}});
  const Scenario job = convolution({512, 1024, 1024}, {65, 33, 33});
  const plan::Blueprint blueprint = plan_on(job, machine, {machine.disk});
  const Tally tally(blueprint, machine);
  CHECK(tally.working_devices == 1);
  CHECK(tally.work[kHost] == 0);
  CHECK(blueprint.seconds > 2.0 * kGiB / 1.5e9);
}

TEST_CASE("a small kernel gets tiles, and a large one the least frame that its mode needs") {
  const plan::Machine machine = invented_machine(1, 70 * kGiB, 0);
  CHECK(plan_on(convolution({1 << 28}, {1025}), machine, {1}).description.starts_with("overlap-save"));
  CHECK(plan_on(convolution({256, 256, 256}, {256, 256, 256}, 0), machine, {1})
            .description.starts_with("one frame of 512x512x512"));
  CHECK(plan_on(convolution({256, 256, 256}, {256, 256, 256}, 1), machine, {1})
            .description.starts_with("one frame of 384x384x384"));
  CHECK(plan_on(convolution({256, 256, 256}, {240, 240, 240}, 2), machine, {1})
            .description.starts_with("one frame of 256x256x256"));
}

TEST_CASE("a streamed convolution does not send its halos again") {
  const plan::Machine machine = invented_machine(1, 70 * kGiB, 2);
  for (const Scenario& job : {convolution({1 << 28}, {1025}), convolution({16384, 16384}, {63, 63}),
                              convolution({512, 1024, 1024}, {65, 33, 33})}) {
    const Tally tally(plan_on(job, machine), machine);
    CHECK(tally.uploaded <= bytes_of(job.in_shape, job.in_type) * 101 / 100);
    CHECK(tally.downloaded == bytes_of(job.out_shape, job.out_type));
  }
}

TEST_CASE("the last boxes of a stream, whose input lies wholly in the halo before, upload nothing") {
  const plan::Machine machine = invented_machine(1, kGiB, 0);
  constexpr DType kType = DType::complex64;
  plan::Stage stage = plan::plain_stage(0, Transform::convolve, 128);
  stage.window = plan::Window{512, 65, 32, 512};
  stage.sides = {{0, {128}}};
  UserArrays arrays(machine);
  const plan::PlacedPass placed{plan::Pass(std::span(&stage, 1), Precision::float32, {512}),
                                arrays.add({512}, kType, {kHost}),
                                arrays.add({512}, kType, {kHost}),
                                {arrays.add({128}, kType, {1})},
                                {0}};
  const plan::Schedule in_thin_boxes{{{placed, {{1, whole({512}), true, {16}}}}}, plan::Ledger(machine)};
  Index uploaded = 0;
  for (const plan::Op& op : plan::build_graph({in_thin_boxes}, machine).ops)
    uploaded += op.kind == plan::Op::Kind::transfer && op.source == kHost ? op.copy().shape.bytes() : 0;
  CHECK(uploaded == bytes_of({512}, kType));
}

TEST_CASE("a streamed convolution fills a bus that gains little from carrying both directions") {
  plan::Machine machine = invented_machine(1, 70 * kGiB, 0);
  const double both = GENERATE(25e9, 26e9, 28e9, 30e9, 44e9);
  machine.devices[1].pinned = {44e9, 48e9, both};
  for (const Scenario& job : {convolution({1 << 28}, {1025}), convolution({16384, 16384}, {63, 63}),
                              convolution({512, 1024, 1024}, {65, 33, 33})}) {
    INFO(job.text());
    const plan::Blueprint blueprint = plan_on(job, machine);
    INFO(blueprint.description);
    // The faster a bus is both ways, the more the first and the last box cost, which travel alone.
    CHECK((both < 40e9 ? 0.9 : 0.87) * blueprint.seconds <=
          static_cast<double>(bytes_of(job.in_shape, job.in_type)) / both);
  }
}

TEST_CASE("tiles are spread over all the GPUs, and slow cores are left out") {
  const plan::Machine machine = invented_machine(static_cast<int>(GENERATE(2, 3, 8)), 70 * kGiB, 2);
  const Tally tally(plan_on(convolution({512, 1024, 1024}, {65, 33, 33}), machine), machine);
  CHECK(tally.working_devices == machine.size() - 1);
  CHECK(tally.work[kHost] == 0);
}

TEST_CASE("a small job takes one device") {
  const plan::Machine machine = invented_machine(8, 70 * kGiB, 8);
  CHECK(Tally(plan_on(transform({32, 32}), machine), machine).work[kHost] > 0);
  CHECK(Tally(plan_on(transform({64, 64, 64}), machine), machine).working_devices == 1);
}

TEST_CASE("spare workers serve short jobs on the host alone, and long ones only if no GPU can") {
  plan::Machine machine = invented_machine(1, 70 * kGiB, 1);
  machine.devices[kHost].spare_workers = 14;
  machine.devices[1].pinned = {5e9, 5e9, 4e9};
  const plan::Blueprint short_job = plan_on(transform({512, 512}), machine);
  CHECK(short_job.run.needs[kHost].lanes == 15);
  CHECK(Tally(short_job, machine).working_devices == 1);
  CHECK(plan_on(transform({512, 512}), machine, {1}).run.needs[kHost].lanes == 0);

  const Scenario long_job = transform({256, 256, 256});
  CHECK(plan_on(long_job, machine).run.needs[kHost].lanes <= 1);
  machine.devices[1].workers = 0;
  CHECK(plan_on(long_job, machine).run.needs[kHost].lanes == 15);
}

TEST_CASE("short rows of pinned memory are staged only where the staging threads outrun DMA") {
  plan::Machine machine = invented_machine(1, 256 << 20, 0);
  const auto stages = [&] {
    return std::ranges::any_of(plan_on(transform({9001, 9001}), machine).run.ops, &plan::Op::prefers_staging);
  };
  CHECK(stages());
  machine.devices[1].pageable = {8e9, 8e9, 5e9};
  CHECK(!stages());
}

TEST_CASE("a spread transform with transposed output moves the least, evenly, while it computes") {
  const int gpus = GENERATE(2, 3, 4, 5, 8);
  const plan::Machine machine = invented_machine(gpus, 70 * kGiB, 8);
  const Scenario job = transform({1024, 1000, 1024});
  const plan::Blueprint blueprint = plan_on(job, machine, first_gpus(gpus), 1);
  const Tally tally(blueprint, machine);
  CHECK(tally.uploaded + tally.downloaded == 0);
  CHECK(tally.exchanged * gpus <= bytes_of(job.in_shape, job.in_type) * (gpus - 1) * 102 / 100);
  const auto [least, most] = std::minmax_element(tally.work.begin() + 1, tally.work.end());
  CHECK(*most <= 1.1 * *least);

  // The first exchange starts before a quarter of the run has passed, and a join waits only for what one device
  // receives.
  double first_exchange = blueprint.seconds;
  for (std::size_t op = 0; op < blueprint.run.ops.size(); ++op) {
    std::set<int> awaited;
    for (const int earlier : blueprint.run.ops[op].after) awaited.insert(blueprint.run.ops[earlier].device);
    if (blueprint.run.ops[op].kind == plan::Op::Kind::join) CHECK(awaited.size() == 1);
    if (blueprint.run.ops[op].kind == plan::Op::Kind::transfer)
      first_exchange = std::min(first_exchange, blueprint.timeline[op].begin);
  }
  CHECK(first_exchange < blueprint.seconds / 4);
}

TEST_CASE("cores do not share out an image by its channels, which lie in the same cache lines") {
  plan::Machine machine = invented_machine(0, 0, GENERATE(2, 16));
  machine.devices[kHost].vector_bytes = 64;
  const Dims shape = GENERATE(Dims{500, 500, 4}, Dims{700, 700, 2}, Dims{300, 400, 3});
  const std::string description = plan_on(transform(shape), machine).description;
  INFO(description);
  CHECK(description.contains("boxes of"));
  CHECK(!description.contains("x1\n"));
}

TEST_CASE("what fits stays on the GPU between passes") {
  const Scenario job = transform({1024, 1024, 1024});
  const auto uploaded = [&](Index budget) {
    const plan::Machine machine = invented_machine(1, budget, 0);
    return Tally(plan_on(job, machine), machine).uploaded;
  };
  CHECK(uploaded(16 * kGiB) == 8 * kGiB);
  CHECK(uploaded(6 * kGiB) <= 12 * kGiB);
  CHECK(uploaded(kGiB / 4) <= 16 * kGiB);
}

TEST_CASE("GPUs of unequal memory each keep to their own") {
  plan::Machine machine = invented_machine(3, 16 * kGiB, 0);
  machine.devices[2].memory = kGiB / 2;
  CHECK(Tally(plan_on(transform({1024, 1024, 1024}), machine), machine).working_devices == 3);
}

TEST_CASE("lines and arrays far larger than the budget are planned") {
  const plan::Machine machine = invented_machine(1, kGiB, 0);
  for (const Scenario& job :
       {transform({Index{1} << 33}), transform({Index{3} << 31}, Scenario::Kind::rfft), transform({2147483647}),
        transform({2048, 2048, 2560}), convolution({1 << 30}, {1 << 29})}) {
    INFO(job.text());
    const Tally tally(plan_on(job, machine), machine);
    CHECK(tally.downloaded >= bytes_of(job.out_shape, job.out_type));
  }
}

}  // namespace weft::test
