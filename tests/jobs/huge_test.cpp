// Arrays whose sizes do not fit in 32 bits. They need about 40 GiB of host memory, and are skipped without it.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numbers>

#include "jobs/rig.hpp"

namespace weft::test {

TEST_CASE("arrays pass 2^31 and 2^32 elements", "[huge]") {
  const Dims shape = GENERATE(Dims{1292, 1292, 1292}, Dims{1040, 2048, 2048});
  const Index count = shape.product();
  const Runtime runtime(rig_options());
  if (runtime.info().devices.front().available < Index{48} << 30) SKIP("too little host memory");

  // New pages hold zeros. One spike at frequency 0 and one at (1, 2, 3) give 1 plus a plane wave.
  const Array data(shape, DType::complex64);
  auto* values = data.data<std::complex<float>>();
  values[0] = values[(shape[1] + 2) * shape[2] + 3] = static_cast<float>(count);
  runtime.plan_fft(FftKind::ifft, data, data).run();
  for (const Index at :
       {Index{0}, (Index{1} << 31) - 1, Index{1} << 31, std::min(Index{1} << 32, count / 3 * 2), count - 1}) {
    const auto turn = [&](Index index, int axis) {
      return static_cast<double>(index % shape[axis] * (axis + 1)) / static_cast<double>(shape[axis]);
    };
    const double turns = turn(at / shape[2] / shape[1], 0) + turn(at / shape[2], 1) + turn(at, 2);
    CAPTURE(at);
    CHECK(std::abs(std::complex<double>(values[at]) - 1.0 - std::polar(1.0, 2 * std::numbers::pi * turns)) < 1e-5);
  }
}

}  // namespace weft::test
