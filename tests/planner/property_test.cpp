// Random jobs on invented machines: every graph is audited, then run by the CPU codelets in a random order.
#include <catch2/catch_test_macros.hpp>

#include "planner/interpreter.hpp"
#include "planner/machines.hpp"
#include "support/seeds.hpp"

namespace weft::test {
namespace {

class Trial {
 public:
  Trial(const Scenario& job, Random& random)
      : job_(job),
        random_(random),
        machine_(invented_machine(static_cast<int>(random.between(0, 4)), 1, static_cast<int>(random.between(1, 3)))),
        arrays_(machine_) {
    const bool resident = machine_.size() > 1 && random.one_in(3);
    const auto place = [&](const Dims& shape, DType type) {
      const std::vector<int> devices = resident && !random.one_in(4)
                                           ? first_gpus(static_cast<int>(random.between(1, machine_.size() - 1)))
                                           : std::vector{plan::kHost};
      return arrays_.add(shape, type, devices, static_cast<int>(random.between(0, shape.size() - 1)), &random);
    };
    in_ = place(job.in_shape, job.in_type);
    kernel_ = place(job.kernel_shape, job.kernel_type);
    in_place_ = job.in_shape == job.out_shape && job.in_type == job.out_type && random.one_in(2);
    out_ = in_place_ ? in_ : place(job.out_shape, job.out_type);
    const Index budget = bytes_of(job.out_shape, job.out_type) * 8 / random.up_to(256);
    for (int device = 1; device < machine_.size(); ++device) {
      machine_.devices[device].memory = budget + budget * random.between(0, 1) / 2;
      if (random.one_in(8)) machine_.devices[device].shared_memory = 0;
    }
  }

  void check() {
    const plan::Blueprint blueprint = plan_within_budget();
    INFO(job_.text() << (in_place_ ? ", in place" : "") << '\n' << blueprint.description);
    Interpreter interpreter(blueprint, machine_);
    const Grid in = random_grid(job_.in_shape, job_.in_type, random_);
    const Grid kernel = random_grid(job_.kernel_shape, job_.kernel_type, random_);
    for (const plan::Field* field : {&in_, &kernel_, &out_}) {
      if (field == &out_ && in_place_) break;
      for (const plan::Fragment& fragment : field->fragments) {
        const auto& [storage, start] = buffer_of(fragment);
        std::byte* block = interpreter.add_buffer(storage.bytes, fragment.device, field != &out_,
                                                  field == &out_ || (field == &in_ && in_place_));
        if (field != &out_) storage.write(field == &in_ ? in : kernel, start, block);
      }
    }

    interpreter.run(random_);
    Grid result(job_.out_shape);
    for (const plan::Fragment& fragment : out_.fragments) {
      buffer_of(fragment).storage.read(interpreter.buffer(fragment.at.buffer), fragment.box.start, result);
      check_coverage(fragment, interpreter.auditor());
    }
    REQUIRE(job_.error(result, in, kernel) <= tolerance(precision_of(job_.out_type)));
  }

 private:
  [[nodiscard]] const UserArrays::Buffer& buffer_of(const plan::Fragment& fragment) const {
    return arrays_.buffers[fragment.at.buffer - arrays_.first_buffer];
  }

  /// A refusal must name a budget that is enough.
  plan::Blueprint plan_within_budget() {
    INFO(job_.text());
    const bool on_all_devices = random_.one_in(2);
    if (machine_.size() > 1 && random_.one_in(2)) machine_.devices[plan::kHost].workers = 0;
    try {
      return plan_scenario(job_, in_, kernel_, out_, machine_, on_all_devices);
    } catch (const Error& refusal) {
      REQUIRE(refusal.code() == ErrorCode::budget_too_small);
      for (plan::Device& device : machine_.devices)
        device.memory = std::max<Index>(device.memory, bytes_needed(refusal));
      return plan_scenario(job_, in_, kernel_, out_, machine_, on_all_devices);
    }
  }

  /// Each element is stored, and no gap between them. A real one is stored once, since it never holds an intermediate.
  void check_coverage(const plan::Fragment& fragment, const Auditor& auditor) const {
    const Index width = width_of(out_.type);
    Index written = 0;
    int most = 0;
    for (Index offset = 0; offset < buffer_of(fragment).storage.bytes; offset += width) {
      written += auditor.writes(fragment.at.buffer, offset) > 0 ? 1 : 0;
      most = std::max(most, auditor.writes(fragment.at.buffer, offset));
    }
    REQUIRE(written == fragment.box.extent.product());
    if (!is_complex(out_.type)) REQUIRE(most == 1);
  }

  Scenario job_;
  Random& random_;
  plan::Machine machine_;
  UserArrays arrays_;
  plan::Field in_;
  plan::Field kernel_;
  plan::Field out_;
  bool in_place_ = false;
};

}  // namespace

TEST_CASE("the graphs of random transforms are sound and give the right result") {
  for (unsigned seed = 0; seed < seed_count(250); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Trial(Scenario::random_transform(random, random.up_to(64) * 128), random).check();
  }
}

TEST_CASE("the graphs of random convolutions are sound and give the right result") {
  for (unsigned seed = 0; seed < seed_count(150); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Trial(Scenario::random_convolution(random, random.up_to(64) * 64), random).check();
  }
}

TEST_CASE("the graphs of lines too long for the budget are sound and give the right result") {
  for (unsigned seed = 0; seed < seed_count(40); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Dims shape{random.between(1, 2), std::array<Index, 6>{4096, 3375, 6006, 1031, 2 * 1033, 1155}.at(seed % 6),
               random.between(1, 2)};
    Scenario job =
        Scenario::transform(static_cast<Scenario::Kind>(random.between(0, 3)), shape,
                            random.one_in(3) ? Dims{0, 1} : Dims{1}, static_cast<Precision>(random.between(0, 1)));
    if (seed % 5 == 0) {
      job.kind = random.one_in(2) ? Scenario::Kind::convolve : Scenario::Kind::correlate;
      job.in_shape = {1, 1500, random.between(1, 2)};
      job.kernel_shape = {random.between(1, 2), random.between(600, 1500), 1};
      job.in_type = job.kernel_type = job.out_type;
      job.axes = {1};
      job.mode = static_cast<int>(random.between(0, 2));
      job.boundary = static_cast<Boundary>(random.between(0, 4));
      job.derive_convolution();
    }
    Trial(job, random).check();
  }
}

}  // namespace weft::test
