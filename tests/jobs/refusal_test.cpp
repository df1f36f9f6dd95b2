// Calls that make no sense get an error that names the cause.
#include <catch2/catch_test_macros.hpp>

#include "jobs/rig.hpp"

namespace weft::test {
namespace {

template <class Call>
void rejects(Call call, const std::string& words) {
  CHECK(refusal([&] { static_cast<void>(call()); }, words) == ErrorCode::invalid_argument);
}

}  // namespace

TEST_CASE("bad transforms are refused") {
  const Runtime runtime(rig_options());
  const Array complex({4, 6}, DType::complex64);
  const Array real({4, 6}, DType::float32);
  const auto with_shape = [&](const Dims& shape, const Dims& strides) {
    return View(complex.view().data, DType::complex64, shape, strides);
  };
  const auto fft = [&](const Input& in, const Output& out, const Dims& axes = {}) {
    return runtime.plan_fft(FftKind::fft, in, out, {axes});
  };
  rejects([&] { return fft(with_shape({Index{1} << 32, Index{1} << 32}, {}), complex); }, "too large");
  rejects([&] { return fft(with_shape({4, 0}, {}), complex); }, "empty");
  rejects([&] { return fft(with_shape({1, 1, 1, 1, 1, 1, 1}, {}), complex); }, "must have 1 to 6");
  rejects([&] { return fft(complex, complex, {2}); }, "axis 2 does not exist");
  rejects([&] { return fft(complex, complex, {1, -1}); }, "named twice");
  rejects([&] { return fft(complex, with_shape({6, 4}, {})); }, "the result's is 4x6");
  rejects([&] { return fft(complex, with_shape({4, 6}, {0, 1})); }, "overlap");
  rejects([&] { return fft(complex, with_shape({4, 6}, {1})); }, "one stride for each");
  rejects([&] { return fft(complex, real); }, "must be complex");
  rejects([&] { return fft(complex, Array({4, 6}, DType::int32)); }, "not int32");
  rejects([&] { return fft(View(nullptr, DType::complex64, {4, 6}), complex); }, "no data");
  rejects([&] { return fft(Input({4, 6}, {{{0, 0}, with_shape({2, 6}, {})}}), complex); }, "gap");
  rejects([&] { return runtime.plan_fft(FftKind::rfft, complex, Array({4, 4}, DType::complex64)); },
          "needs real input");
  rejects([&] { return fft_shape(FftKind::irfft, {1}); }, "state the length");
}

TEST_CASE("bad convolutions are refused") {
  const Runtime runtime(rig_options());
  const Array in({8, 8}, DType::float32);
  const auto convolve = [&](const Dims& kernel, const ConvolutionOptions& options, DType type = DType::float32) {
    return runtime.plan_convolution(in, Array(kernel, type), Array({8, 8}, DType::float32), options);
  };
  rejects([&] { return convolve({3}, {}); }, "the kernel has 1 dimensions");
  rejects([&] { return convolve({3, 3}, {.axes = {1}}); }, "do not broadcast along axis 0");
  rejects([&] { return convolve({9, 3}, {.mode = Mode::valid}); }, "at least as large");
  rejects([&] { return convolve({3, 3}, {.mode = Mode::full}); }, "the result's is 10x10");
  rejects([&] { return convolve({3, 3}, {.origin = {2, 0}}); }, "origin 2");
  rejects([&] { return convolve({3, 3}, {.origin = {1}}); }, "one value for each axis");
  rejects([&] { return convolve({3, 3}, {}, DType::complex64); }, "must be complex");
  rejects([&] { return convolution_shape({4, 4, 4, 4}, {2, 2, 2, 2}); }, "at most three axes");
}

TEST_CASE("a plan refuses arrays that it was not made for") {
  const Array a({16}, DType::complex64);
  const Array b({16}, DType::complex64);
  RuntimeOptions options = rig_options();
  const Plan plan = Runtime(options).plan_fft(FftKind::fft, a, b);
  rejects([&] { plan.run(Array({17}, DType::complex64), b); }, "the input differs");
  rejects([&] { plan.run(a, Array({16}, DType::complex128)); }, "the output differs");
  rejects([&] { plan.run(a, a); }, "out of place");
  options.dry_run = true;
  rejects([&] { Runtime(options).plan_fft(FftKind::fft, a, b).run(); }, "dry run");
}

TEST_CASE("devices that are not there are refused") {
  CHECK(refusal([] { Runtime({.gpus = std::vector{gpu_count()}}); }, "was asked for") == ErrorCode::no_device);
  CHECK(refusal([] { Runtime({.gpus = std::vector<int>{}, .cpus = 0}); }, "nothing can run") == ErrorCode::no_device);
  CHECK(refusal([] { Runtime({.cpus = 100000}); }, "may use") == ErrorCode::no_device);
  CHECK(refusal([] { static_cast<void>(Runtime(rig_options()).make_array({4}, DType::float32, Location::gpu(99))); },
                "GPU 99") == ErrorCode::no_device);
}

}  // namespace weft::test
