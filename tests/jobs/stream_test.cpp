#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>
#include <thread>

#include "jobs/rig.hpp"

namespace weft::test {
namespace {

constexpr Index kNoEnd = -1;

/// Frame n is 8x64 samples of the value n, so the first bin of its spectrum tells its number.
struct Counter {
  Index frames = kNoEnd;
  std::function<void(Index)> in_source = [](Index) {};
  std::function<void(Index)> in_sink = [](Index) {};
  std::atomic<Index> fed = 0;
  std::vector<Index> seen = {};

  Stream start(const Runtime& runtime, int depth = 3) {
    const auto source = [this](Index number, const View& buffer) -> const void* {
      if (number == frames) return nullptr;
      in_source(number);
      std::fill_n(static_cast<std::int16_t*>(buffer.data), buffer.shape.product(), static_cast<std::int16_t>(number));
      ++fed;
      return buffer.data;
    };
    const auto sink = [this](Index number, const ConstView& result) {
      in_sink(number);
      seen.push_back(std::lround(*static_cast<const float*>(result.data)));
    };
    return runtime.stream(Pipeline().rfft({.norm = Norm::forward}).magnitude(),
                          {{8, 64}, DType::int16, source, sink, depth});
  }

  [[nodiscard]] bool saw_the_first(Index count) const {
    std::vector<Index> expected(count);
    std::ranges::iota(expected, 0);
    return seen == expected;
  }
};

}  // namespace

TEST_CASE("frames arrive in order, and a slow sink holds the source back", "[devices]") {
  const Index frames = GENERATE(0, 1, 120);
  const Runtime runtime(rig_options());
  const Index room = 2 * std::max<Index>(std::ssize(own_memories()), 1);
  Counter counter{frames};
  Index furthest = 0;
  counter.in_sink = [&](Index number) {
    if (number % 40 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    furthest = std::max(furthest, counter.fed - number);
  };
  counter.start(runtime, 2).wait();
  CHECK(counter.saw_the_first(frames));
  CHECK(furthest <= room);
}

TEST_CASE("what a stage throws stops the stream and reaches the caller", "[devices]") {
  const Runtime runtime(rig_options());
  Counter counter;
  (GENERATE(false, true) ? counter.in_source : counter.in_sink) = [](Index number) {
    if (number == 10) throw std::range_error("mine");
  };
  CHECK_THROWS_AS(counter.start(runtime).wait(), std::range_error);
  CHECK(counter.saw_the_first(10));
}

TEST_CASE("a frame that the pipeline refuses stops the stream", "[devices]") {
  std::vector<float> frames(20 * 16, 1);
  frames[5 * 16 + 3] = NAN;
  Index sunk = 0;
  Stream stream = Runtime(rig_options())
                      .stream(Pipeline().convolve(ConstView(frames.data(), {3})),
                              {{16},
                               DType::float32,
                               [&](Index number, const View&) { return number < 20 ? &frames[number * 16] : nullptr; },
                               [&](Index, const ConstView&) { ++sunk; }});
  CHECK(refusal([&] { stream.wait(); }, "at index 3") == ErrorCode::not_finite);
  CHECK(sunk == 5);
}

TEST_CASE("an endless stream can be cancelled or dropped", "[devices]") {
  const Runtime runtime(rig_options());
  Counter counter;
  Stream stream = counter.start(runtime);
  while (counter.fed < 30) std::this_thread::yield();
  stream.cancel();
  CHECK(refusal([&] { stream.wait(); }, "cancelled") == ErrorCode::cancelled);
  CHECK(counter.saw_the_first(std::ssize(counter.seen)));
  Counter dropped;
  static_cast<void>(dropped.start(runtime));
  CHECK(dropped.saw_the_first(std::ssize(dropped.seen)));
}

}  // namespace weft::test
