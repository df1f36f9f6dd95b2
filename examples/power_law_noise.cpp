// Makes noise whose power falls as 1 / f^alpha by convolving lines of white noise, and measures its slope.
#include <numeric>
#include <random>
#include <weft/weft.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;

constexpr Index kLines = 512;
constexpr Index kSamples = 8192;

bool colour(const weft::Runtime& runtime, const std::vector<float>& white, double alpha) {
  // The series of (1 - z)^(-alpha / 2).
  std::vector<double> taps{1};
  for (double k = 1; std::ssize(taps) < kSamples; ++k) taps.push_back(taps.back() * (k - 1 + alpha / 2) / k);

  // The first half of the full convolution is the causal filter's output.
  const weft::Array coloured = runtime.make_spread_array({kLines, kSamples}, weft::DType::float32);
  const weft::Pipeline filter =
      weft::Pipeline()
          .convolve(weft::ConstView(taps.data(), {kSamples}), {.mode = weft::Mode::full, .axes = {1}})
          .crop(coloured.shape);
  runtime.plan(filter, weft::ConstView(white.data(), coloured.shape), coloured).run();

  // A cosine transform has no jump at the ends to leak power.
  std::vector<float> power(kSamples);
  runtime.plan(weft::Pipeline().dct({.axes = {1}}).power().mean({0}), coloured, weft::View(power.data(), {kSamples}))
      .run();
  const auto band = [&](Index first) {
    return std::accumulate(&power[first], &power[2 * first], 0.0) / static_cast<double>(first);
  };
  const double slope = std::log(band(32) / band(512)) / std::log(16);
  return check("error of the slope " + std::to_string(alpha), std::abs(slope - alpha), 0.03);
}

}  // namespace

int main() {
  return status_of([] {
    std::mt19937 random(1);
    std::normal_distribution<float> noise;
    std::vector<float> white(kLines * kSamples);
    for (float& sample : white) sample = noise(random);
    const weft::Runtime runtime;
    return colour(runtime, white, 1) && colour(runtime, white, 2);
  });
}
