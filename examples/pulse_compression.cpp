// Finds an echo in each noisy row of a radar's record: with one chirp for all rows, then with a chirp for each.
#include <random>
#include <weft/weft.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;

constexpr Index kRows = 256;
constexpr Index kSamples = 8192;
constexpr Index kTaps = 512;

Index delay_of(Index row) { return row * 997 % (kSamples - kTaps); }

/// `chirps` is 1 or kRows.
bool find_echoes(const weft::Runtime& runtime, Index chirps) {
  std::vector<std::complex<float>> pulses;
  for (Index chirp = 0; chirp < chirps; ++chirp) {
    const float rate = (2 + static_cast<float>(chirp) / kRows) / kTaps;
    for (Index tap = 0; tap < kTaps; ++tap) pulses.push_back(std::polar(1.0F, rate * static_cast<float>(tap * tap)));
  }
  std::mt19937 random(1);
  std::normal_distribution<float> noise;
  std::vector<std::complex<float>> record(kRows * kSamples);
  for (std::complex<float>& sample : record) sample = {noise(random), noise(random)};
  for (Index row = 0; row < kRows; ++row) {
    for (Index tap = 0; tap < kTaps; ++tap)
      record[row * kSamples + delay_of(row) + tap] += pulses[row % chirps * kTaps + tap];
  }

  // The compressed rows never leave the device.
  std::vector<std::int32_t> delays(kRows);
  const weft::Pipeline search =
      weft::Pipeline()
          .correlate(weft::ConstView(pulses.data(), {chirps, kTaps}), {.mode = weft::Mode::valid, .axes = {1}})
          .power()
          .index_of_maximum({1});
  runtime.plan(search, weft::ConstView(record.data(), {kRows, kSamples}), weft::View(delays.data(), {kRows})).run();

  int missed = 0;
  for (Index row = 0; row < kRows; ++row) missed += delays[row] == delay_of(row) ? 0 : 1;
  return check("echoes missed with " + std::to_string(chirps) + " chirps", missed, 0);
}

}  // namespace

int main() {
  return status_of([] {
    const weft::Runtime runtime;
    return find_echoes(runtime, 1) && find_echoes(runtime, kRows);
  });
}
