// Streams frames of 21 channels of 4096 integers to magnitude spectra, and sends those as floats to a file descriptor.
//
//   spectrometer [DESCRIPTOR]    such as `spectrometer 1 | plotter`; by default they go nowhere
#include <fcntl.h>
#include <unistd.h>

#include <numbers>
#include <weft/weft.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;

constexpr Index kChannels = 21;
constexpr Index kSamples = 4096;
constexpr Index kBins = kSamples / 2 + 1;
constexpr Index kFrames = 200;
constexpr double kAmplitude = 20000;

Index tone_of(Index frame, Index channel) { return 1 + frame + 80 * channel; }

/// Stands for a digitiser.
const void* digitise(Index frame, const weft::View& buffer) {
  if (frame == kFrames) return nullptr;
  auto* samples = static_cast<std::int16_t*>(buffer.data);
  for (Index i = 0; i < kChannels * kSamples; ++i) {
    const auto turns = static_cast<double>(tone_of(frame, i / kSamples) * i % kSamples) / kSamples;
    samples[i] = static_cast<std::int16_t>(std::lround(kAmplitude * std::cos(2 * std::numbers::pi * turns)));
  }
  return samples;
}

void send(int descriptor, const char* bytes, std::size_t count) {
  while (count > 0) {
    const ssize_t sent = write(descriptor, bytes, count);
    // This stops the stream, and comes out of `wait`.
    if (sent < 0) throw std::system_error(errno, std::generic_category(), "cannot send a spectrum");
    bytes += sent;
    count -= sent;
  }
}

bool measure(int descriptor) {
  Deviation deviation;
  const auto deliver = [&](Index frame, const weft::ConstView& spectra) {
    send(descriptor, static_cast<const char*>(spectra.data), kChannels * kBins * sizeof(float));
    for (Index i = 0; i < kChannels * kBins; ++i) {
      deviation.add(static_cast<const float*>(spectra.data)[i],
                    i % kBins == tone_of(frame, i / kBins) ? kAmplitude : 0);
    }
  };
  const weft::Pipeline spectra = weft::Pipeline().rfft({.axes = {1}}).scale(2.0 / kSamples).magnitude();
  weft::Runtime().stream(spectra, {{kChannels, kSamples}, weft::DType::int16, digitise, deliver}).wait();
  return check("error of the spectra, with the digitiser's rounding", deviation.value(), 1e-4);
}

}  // namespace

int main(int count, char** arguments) {
  return status_of([&] { return measure(count > 1 ? std::stoi(arguments[1]) : open("/dev/null", O_WRONLY)); });
}
