// Solves the heat equation in a periodic box by implicit steps. The field stays on the GPUs from the first to the last.
#include <numbers>
#include <weft/weft.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;

constexpr Index kSide = 96;
constexpr int kSteps = 50;
constexpr double kTimeStep = 0.002;

/// A third of 1 + dt k^2, for the first `bins` frequencies of an axis of length 2 pi.
weft::AxisVector stiffness(Index axis, Index bins) {
  weft::AxisVector part{axis};
  for (Index bin = 0; bin < bins; ++bin)
    part.values.emplace_back(1.0 / 3 + kTimeStep * std::pow(std::min(bin, kSide - bin), 2));
  return part;
}

/// Two waves, after `steps`.
double temperature(Index element, int steps) {
  const auto angle = [&](Index stride) {
    return 2 * std::numbers::pi * static_cast<double>(element / stride % kSide) / kSide;
  };
  return std::sin(angle(1) + 2 * angle(kSide)) / std::pow(1 + 5 * kTimeStep, steps) +
         std::cos(3 * angle(kSide * kSide) - angle(1)) / std::pow(1 + 10 * kTimeStep, steps);
}

bool cool() {
  const weft::Runtime runtime;
  const weft::Array on_host({kSide, kSide, kSide}, weft::DType::float64);
  const Index count = on_host.shape.product();
  for (Index i = 0; i < count; ++i) on_host.data<double>()[i] = temperature(i, 0);
  const weft::Array field = runtime.make_spread_array(on_host.shape, on_host.type());
  runtime.copy(on_host, field);

  const weft::Pipeline implicit =
      weft::Pipeline()
          .rfft()
          .multiply({stiffness(0, kSide), stiffness(1, kSide), stiffness(2, kSide / 2 + 1)}, weft::Combine::inverse_sum)
          .irfft();
  const weft::Plan step = runtime.plan(implicit, field, field);
  for (int number = 0; number < kSteps; ++number) step.run();

  runtime.copy(field, on_host);
  Deviation deviation;
  for (Index i = 0; i < count; ++i) deviation.add(on_host.data<double>()[i], temperature(i, kSteps));
  const weft::DeviceStats host = step.stats().devices.front();
  return check("error", deviation.value(), 1e-13) &&
         check("bytes to or from the host in a step", static_cast<double>(host.bytes_in + host.bytes_out), 0);
}

}  // namespace

int main() { return status_of(cool); }
