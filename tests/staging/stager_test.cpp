#include "host/stager.hpp"

#include <catch2/catch_test_macros.hpp>
#include <numeric>

#include "staging/simulated_bus.hpp"
#include "support/scenario.hpp"
#include "support/seeds.hpp"

namespace weft::test {
namespace {

/// Rows of distinct values, with gaps on either side that must stay as they are.
struct Box {
  std::vector<double> source;
  std::vector<double> target;
  std::vector<double> expected;
  host::StagedCopy copy;

  Box(Random& random, Index elements) {
    const Index row = random.up_to(elements);
    const Index rows = elements / row;
    const Index from_pitch = row + random.between(0, 2);
    const Index to_pitch = row + random.between(0, 2);
    source.resize(rows * from_pitch);
    std::iota(source.begin(), source.end(), static_cast<double>(random.between(1, Index{1} << 40)));
    target = expected = std::vector<double>(rows * to_pitch);
    for (Index at = 0; at < rows; ++at) std::copy_n(&source[at * from_pitch], row, &expected[at * to_pitch]);

    const Index route = random.between(0, 2);  // up, down, or on to another GPU
    copy = {copy_shape({rows, row}, {from_pitch, 1}, {to_pitch, 1}, DType::float64),
            {reinterpret_cast<std::byte*>(source.data()), 0, route == 0 ? -1 : 0},
            {reinterpret_cast<std::byte*>(target.data()), 0, std::array{0, -1, 1}[route]}};
  }
};

}  // namespace

TEST_CASE("boxes of mixed sizes and directions pass through the staging buffers intact") {
  for (unsigned seed = 0; seed < seed_count(4); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    transfers_are_late = seed % 2 == 1;
    // The first is cut into chunks that fill a buffer. The others go round the buffers several times.
    std::deque<Box> boxes;
    boxes.emplace_back(random, Index{9} << 19);
    while (boxes.size() < 60) boxes.emplace_back(random, random.up_to(Index{1} << 21));

    host::Stager stager(0, {});
    std::vector<std::future<std::exception_ptr>> outcomes;
    outcomes.reserve(boxes.size());
    for (const Box& box : boxes) outcomes.push_back(stager.copy(box.copy));
    for (std::size_t index = 0; index < boxes.size(); ++index) {
      CAPTURE(index);
      if (const std::exception_ptr failure = outcomes[index].get()) std::rethrow_exception(failure);
      const bool is_intact = boxes[index].target == boxes[index].expected;
      REQUIRE(is_intact);
    }
  }
}

}  // namespace weft::test
