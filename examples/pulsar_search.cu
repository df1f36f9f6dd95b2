// Looks for a faint periodic signal midway between two frequency bins, by zero padding and by interbinning. A codelet
// sorts the candidates, and the series is folded at the best one into sub-integrations.
#include <algorithm>
#include <numbers>
#include <random>
#include <weft/pointwise.hpp>
#include <weft/weft.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;
/// The power, and the number of its band.
using Candidate = weft::Complex<float>;

constexpr Index kSamples = 1 << 21;
constexpr Index kHalfBin = 2 * 40000 + 1;  ///< the signal's frequency
constexpr Index kBands = 512;

struct Label {
  WEFT_HD Candidate operator()(float power, const weft::Position& at) const {
    return {power, static_cast<float>(at[0])};
  }
};

/// Each candidate goes to the place that counts the stronger ones.
WEFT_HD void place(const Candidate* in, Index in_stride, Candidate* out, Index out_stride, Index own) {
  Index stronger = 0;
  for (Index other = 0; other < kBands; ++other) {
    const float margin = in[other * in_stride].re - in[own * in_stride].re;
    stronger += margin > 0 || (margin == 0 && other < own) ? 1 : 0;
  }
  out[stronger * out_stride] = in[own * in_stride];
}

#ifdef __CUDACC__
__global__ void place_all(const Candidate* in, Index in_stride, Candidate* out, Index out_stride) {
  place(in, in_stride, out, out_stride, threadIdx.x);
}
#endif

weft::Codelet sorter() {
  weft::Codelet codelet{weft::DType::complex64, weft::DType::complex64, /*whole_axes=*/{0}};
  codelet.cpu = [](const weft::BoxTask& box) {
    for (Index own = 0; own < kBands; ++own) {
      place(static_cast<const Candidate*>(box.in.data), box.in.strides[0], static_cast<Candidate*>(box.out.data),
            box.out.strides[0], own);
    }
  };
#ifdef __CUDACC__
  codelet.gpu = [](const weft::BoxTask& box) {
    place_all<<<1, kBands, 0, static_cast<cudaStream_t>(box.stream)>>>(
        static_cast<const Candidate*>(box.in.data), box.in.strides[0], static_cast<Candidate*>(box.out.data),
        box.out.strides[0]);
  };
#endif
  return codelet;
}

/// The half bin at which `spectrum` has the most power.
Index search(const weft::Runtime& runtime, const weft::ConstView& series, weft::Pipeline spectrum) {
  std::vector<float> powers(kSamples);
  runtime.plan(spectrum.crop({kSamples}).power(), series, weft::View(powers.data(), {kSamples})).run();
  const weft::ConstView bands(powers.data(), {kBands, kSamples / kBands});
  std::vector<Candidate> candidates(kBands);
  std::vector<Index> peaks(kBands);
  const weft::Pipeline ranking =
      weft::Pipeline().maximum({1}).apply(weft::pointwise<float, Candidate>(Label{})).apply(sorter());
  runtime.plan(ranking, bands, weft::View(candidates.data(), {kBands})).run();
  runtime.plan(weft::Pipeline().index_of_maximum({1}), bands, weft::View(peaks.data(), {kBands})).run();
  const auto band = static_cast<Index>(candidates.front().im);
  return band * bands.shape[1] + peaks[band];
}

bool find_pulsar() {
  constexpr double kAmplitude = 0.05;
  std::mt19937 random(1);
  std::normal_distribution<float> noise;
  std::vector<float> samples(kSamples);
  for (Index i = 0; i < kSamples; ++i)
    samples[i] =
        noise(random) +
        static_cast<float>(kAmplitude * std::cos(std::numbers::pi * static_cast<double>(kHalfBin * i) / kSamples));
  const weft::ConstView series(samples.data(), {kSamples});
  const weft::Runtime runtime;
  const Index padded = search(runtime, series, weft::Pipeline().pad({2 * kSamples}).rfft());
  const Index interbinned = search(runtime, series, weft::Pipeline().rfft().interbin());

  // Resampled so that one turn is a whole number of bins, the series folds by a mean.
  constexpr Index kPhases = 16;
  constexpr Index kParts = 4;
  std::vector<float> even(interbinned * kPhases / 2);
  runtime.plan(weft::Pipeline().resample(0, std::ssize(even)), series, weft::View(even.data(), {std::ssize(even)}))
      .run();
  std::vector<float> profiles(kParts * kPhases);
  const weft::ConstView turns(even.data(), {kParts, interbinned / 2 / kParts, kPhases});
  runtime.plan(weft::Pipeline().mean({1}), turns, weft::View(profiles.data(), {kParts, kPhases})).run();
  Deviation deviation;
  for (Index i = 0; i < kParts * kPhases; ++i)
    deviation.add(profiles[i], kAmplitude * std::cos(2 * std::numbers::pi * static_cast<double>(i) / kPhases));

  return check("half bins missed by padding", static_cast<double>(std::abs(padded - kHalfBin)), 0) &&
         check("half bins missed by interbinning", static_cast<double>(std::abs(interbinned - kHalfBin)), 0) &&
         check("noise in the folded profiles", deviation.value(), 0.25);
}

}  // namespace

int main() { return status_of(find_pulsar); }
