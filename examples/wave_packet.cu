// A wave packet swings in a harmonic trap for 100 time steps. A stream takes each step's field, and its sink draws the
// power, the phase and the derivative while the next step is computed.
//
//   wave_packet [FOLDER]
#include <numbers>
#include <weft/pointwise.hpp>
#include <weft/weft.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;
using Value = weft::Complex<float>;

constexpr Index kSide = 128;
constexpr Index kSteps = 100;
constexpr float kSpacing = 0.125F;
constexpr float kTimeStep = std::numbers::pi_v<float> / kSteps;
constexpr float kOffset = 2;

WEFT_HD float coordinate(Index index) { return static_cast<float>(index - kSide / 2) * kSpacing; }

struct Packet {
  WEFT_HD Value operator()(Value, const weft::Position& at) const {
    const float x = coordinate(at[1]) - kOffset;
    return {expf(-(x * x + coordinate(at[0]) * coordinate(at[0])) / 2), 0};
  }
};

/// Half a time step in the potential r^2 / 2.
struct Trap {
  WEFT_HD Value operator()(Value value, const weft::Position& at) const {
    const float angle =
        -kTimeStep / 4 * (coordinate(at[0]) * coordinate(at[0]) + coordinate(at[1]) * coordinate(at[1]));
    return value * Value{cosf(angle), sinf(angle)};
  }
};

bool swing(const std::filesystem::path& folder) {
  const weft::Runtime runtime;
  const weft::Dims shape{kSide, kSide};
  std::vector<std::complex<double>> drift;
  for (Index bin = 0; bin < kSide; ++bin) {
    const double k =
        2 * std::numbers::pi * static_cast<double>(bin < kSide / 2 ? bin : bin - kSide) / (kSide * kSpacing);
    drift.push_back(std::polar(1.0, -kTimeStep * k * k / 2));
  }
  const weft::Codelet trap = weft::pointwise<Value>(Trap{});
  const weft::Array field = runtime.make_spread_array(shape, weft::DType::complex64);
  runtime.plan(weft::Pipeline().apply(weft::pointwise<Value>(Packet{})), field, field).run();
  const weft::Plan step = runtime.plan(
      weft::Pipeline().apply(trap).fft().multiply({{0, drift}, {1, drift}}).ifft().apply(trap), field, field);

  std::filesystem::create_directories(folder);
  const weft::Array power(shape, weft::DType::float32);
  const weft::Array slope(shape, weft::DType::complex64);
  const weft::Plan to_power = runtime.plan(weft::Pipeline().power(), slope, power);
  const weft::Plan to_slope = runtime.plan_derivative(weft::Array(shape, slope.type()), slope, {1, kSpacing});
  Deviation deviation;
  const auto advance = [&](Index number, const weft::View& frame) -> const void* {
    if (number == kSteps) return nullptr;
    step.run();
    runtime.copy(field, frame);
    return frame.data;
  };
  const auto draw = [&](Index number, const weft::ConstView& frame) {
    to_power.run(frame, power);
    to_slope.run(frame, slope);
    const std::string suffix = "-" + std::to_string(1000 + number).substr(1) + ".png";
    weft::save_picture(folder / ("power" + suffix), power.view());
    weft::save_picture(folder / ("phase" + suffix), frame, weft::Shading::phase);
    weft::save_picture(folder / ("derivative" + suffix), slope.view());
    // The packet keeps its shape, and its centre swings like a pendulum.
    const double centre = kOffset * std::cos(static_cast<double>(number + 1) * kTimeStep);
    for (Index i = 0; i < kSide * kSide; ++i) {
      deviation.add(power.data<float>()[i],
                    std::exp(-std::pow(coordinate(i % kSide) - centre, 2) - std::pow(coordinate(i / kSide), 2)));
    }
  };
  runtime.stream(weft::Pipeline(), {shape, field.type(), advance, draw}).wait();
  return check("error of the power over all steps", deviation.value(), 1e-3);
}

}  // namespace

int main(int count, char** arguments) {
  return status_of([&] { return swing(count > 1 ? arguments[1] : "wave_packet_pictures"); });
}
