// Lines that a GPU packs for cuFFT, on the way in, on the way out, or both.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numbers>

#include "jobs/rig.hpp"

namespace weft::test {

using Kind = Scenario::Kind;

TEST_CASE("long columns are right between rows and columns, and keep their input", "[gathered]") {
  const Location gpu = require_gpu();
  const Runtime runtime(rig_options());
  const auto [length, lines, precision] = GENERATE(table<Index, Index, Precision>({{4125, 11, Precision::float32},
                                                                                   {150, 70, Precision::float32},
                                                                                   {10, 301, Precision::float32},
                                                                                   {525, 3, Precision::float64},
                                                                                   {2062, 9, Precision::float64}}));
  Random random(1);
  for (const Kind kind : {Kind::fft, Kind::ifft, Kind::rfft, Kind::irfft}) {
    const Scenario job = Scenario::transform(kind, {length, lines}, {0}, precision);
    const Grid samples = random_grid(job.in_shape, job.in_type, random);
    const Grid expected = job.expected(samples, samples);
    const auto place = [&](const Dims& shape, DType type, bool in_rows) {
      Storage storage = Storage::packed(shape, type);
      if (in_rows) storage.strides = fortran_strides(shape);
      return Placed(shape, {{storage, {0, 0}, gpu}});
    };
    for (const int rows : {0, 1, 2, 3}) {
      const Placed in = place(job.in_shape, job.in_type, rows % 2 == 1);
      const Placed out = place(job.out_shape, job.out_type, rows / 2 == 1);
      INFO(job.text() << ' ' << in.text() << ' ' << out.text());
      in.write(samples);
      plan_scenario(runtime, job, in.array, in.array, out.array).run();
      CHECK(relative_error(out.read(), expected) <= tolerance(precision));
      CHECK(in.read().values == samples.values);
    }
  }
}

TEST_CASE("the last chunk of gathered lines may be short, and nothing is written past it", "[gathered]") {
  constexpr Index kLines = 40001;
  constexpr Index kLength = 1001;
  constexpr Index kBins = kLength / 2 + 1;
  const Location gpu = require_gpu();
  const Runtime runtime(rig_options());
  std::vector<std::complex<float>> bins(kLines * kBins);
  for (Index line = 0; line < kLines; ++line) bins[line * kBins + 1] = static_cast<float>(line + 1) * kLength / 2;
  std::vector<float> waves((kLines + 1) * kLength, -1);
  const Array in = runtime.make_array({kLines, kBins}, DType::complex64, gpu);
  const Array out = runtime.make_array({kLines + 1, kLength}, DType::float32, gpu);
  runtime.copy(View(bins.data(), in.shape), in);
  runtime.copy(View(waves.data(), out.shape), out);
  View written = out.view();
  written.shape[0] = kLines;
  runtime.plan_fft(FftKind::irfft, in, written, {{1}}).run();
  runtime.copy(out, View(waves.data(), out.shape));

  Index wrong = 0;
  for (const Index sample : {Index{0}, Index{333}, kLength - 1}) {
    const double wave = std::cos(2 * std::numbers::pi * static_cast<double>(sample) / kLength);
    for (Index line = 0; line < kLines; ++line)
      wrong += std::abs(waves[line * kLength + sample] / static_cast<double>(line + 1) - wave) < 2e-6 ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(std::count(waves.end() - kLength, waves.end(), -1) == kLength);
}

}  // namespace weft::test
