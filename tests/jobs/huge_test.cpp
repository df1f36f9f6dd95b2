// Arrays whose sizes do not fit in 32 bits. They are skipped on a machine without the host memory for the largest.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numbers>

#include "jobs/rig.hpp"

namespace weft::test {

TEST_CASE("arrays pass 2^31 and 2^32 elements, the budget, and the GPU", "[huge]") {
  const Dims shape = GENERATE(Dims{1024, 1024, 1024}, Dims{1292, 1292, 1292}, Dims{2048, 2048, 2560});
  const Index count = shape.product();
  RuntimeOptions options = rig_options();
  if (shape[0] == 1024) options.gpu_memory = 1 << 30;
  const Runtime runtime(options);
  // Plans are offered only a share of the free memory, so this leaves room beside the 80 GiB.
  if (runtime.info().devices.front().available < Index{80} << 30) SKIP("too little host memory");

  // New pages hold zeros. One spike at frequency 0 and one at (1, 2, 3) give 1 plus a plane wave.
  const Array data(shape, DType::complex64);
  auto* values = data.data<std::complex<float>>();
  values[0] = values[(shape[1] + 2) * shape[2] + 3] = static_cast<float>(count);
  runtime.plan_fft(FftKind::ifft, data, data).run();
  for (const Index wanted :
       {Index{0}, (Index{1} << 31) - 1, Index{1} << 31, Index{1} << 32, count / 3 + 12345, count - 1}) {
    const Index at = wanted % count;
    const auto turn = [&](Index index, int axis) {
      return static_cast<double>(index % shape[axis] * (axis + 1)) / static_cast<double>(shape[axis]);
    };
    const double turns = turn(at / shape[2] / shape[1], 0) + turn(at / shape[2], 1) + turn(at, 2);
    CAPTURE(at);
    CHECK(std::abs(std::complex<double>(values[at]) - 1.0 - std::polar(1.0, 2 * std::numbers::pi * turns)) < 1e-5);
  }
}

}  // namespace weft::test
