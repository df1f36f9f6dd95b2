// The devices that the job tests run on, chosen by WEFT_TEST_DEVICES:
//
//   cpu (the default)   gpu   gpu+cpu   N-nodes (synthetic NUMA nodes)   N-gpus
#pragma once

#include "support/scenario.hpp"
#include "weft/weft.hpp"

namespace weft::test {

/// Skips the test if the devices are not there. Work is shared evenly, so that small jobs reach all of them.
RuntimeOptions rig_options();

/// Those of the rig's devices that have their own memory.
std::vector<Location> own_memories();

/// Skips the test if there are fewer than `count`.
std::vector<Location> require_own_memories(std::size_t count);

/// The first of them. Skips the test unless it is a GPU.
Location require_gpu();

/// Plans under a budget that forces a cut: `budget`, or what a refusal of that says is needed.
Plan plan_with_budget(RuntimeOptions options, Index budget, const std::function<Plan(const Runtime&)>& plan);

/// An array laid out as given, anywhere, that starts full of NaNs.
class Placed {
 public:
  enum class Memory { pageable, pinned };
  struct Part {
    Storage storage;
    Dims start;
    Location location;
  };

  Placed(const Dims& shape, const std::vector<Part>& parts, Memory host_memory = Memory::pageable);
  /// Packed in one place.
  Placed(const Dims& shape, DType type, Location location = {});
  /// In any place and layout that the rig allows.
  static Placed random(const Dims& shape, DType type, Random& random);

  void write(const Grid& grid) const;
  [[nodiscard]] Grid read() const;

  /// All the bytes, gaps included.
  [[nodiscard]] std::vector<std::uint8_t> snapshot() const;
  [[nodiscard]] std::string text() const;

  Output array;

 private:
  std::vector<Part> parts_;
  std::vector<Array> blocks_;
};

Plan plan_scenario(const Runtime& runtime, const Scenario& job, const Input& in, const Input& kernel,
                   const Output& out);

/// The results of a job with packed arrays: from host memory with no budget and with a tight one, and on each device.
std::vector<Grid> results_everywhere(const Scenario& job, const Grid& in, const Grid& kernel = Grid({1}));

/// The code of the Error that `call` throws, whose message must contain `words`.
ErrorCode refusal(const std::function<void()>& call, const std::string& words);

}  // namespace weft::test
