#include "cpu/lane_runner.hpp"

#include <numeric>
#include <utility>

#include "cpu/backend.hpp"
#include "cpu/fftw_plan.hpp"
#include "spec/box.hpp"

namespace weft::cpu {
namespace {

std::vector<int> digits_reversed(const LaneStages& stages) {
  std::vector<int> places(stages.length);
  Index filled = 1;
  Index span = stages.length;
  for (const int radix : stages.radices) {
    span /= radix;
    for (Index frequency = filled; frequency < filled * radix; ++frequency)
      places[frequency] = places[frequency - filled] + static_cast<int>(span);
    filled *= radix;
  }
  return places;
}

std::vector<std::byte> roots_of_prime(int radix, Precision precision) {
  constexpr Index kPairs = LaneTables::kPairs;
  const Index half = radix / 2;
  return ops::powers_of_root(radix, half * round_up(half, kPairs), precision, [=](Index entry) {
    const Index frequency = entry / (half * kPairs) * kPairs + entry % kPairs + 1;
    return frequency * (entry / kPairs % half + 1) % radix;
  });
}

std::vector<std::byte> spectrum_of_chirp(const std::vector<std::byte>& chirp, Index length, Precision precision) {
  const auto* factors = reinterpret_cast<const Complex<double>*>(chirp.data());
  std::vector<Complex<double>> taps(length);
  std::vector<Complex<double>> spectrum(length);
  for (Index i = 0; i < std::ssize(chirp) / width_of(DType::complex128); ++i)
    taps[i] = taps[(length - i) % length] = conj(factors[i]) * (1 / static_cast<double>(length));
  FftwPlan({Transform::forward, Precision::float64, length, 1, {1, 0}, {1, 0}}, false)
      .run(taps.data(), spectrum.data());
  return ops::tabulate(length, precision, [&](Index k) { return spectrum[k]; });
}

}  // namespace

LaneTables::LaneTables(const Sweep& sweep)
    : points(lane_points(sweep)),
      stages(points),
      kept(points_after_first_stage(sweep, stages)),
      has_real_result(sweep.transform == Transform::real_inverse),
      stage_places(digits_reversed(stages)),
      in_order(points),
      roots(ops::powers_of_root(ops::twist_modulus(points), points + 1, sweep.precision)),
      stage_roots(ops::powers_of_root(stages.length, stages.length, sweep.precision)) {
  for (const int radix : stages.radices)
    prime_roots.push_back(LaneStages::is_unrolled(radix) ? std::vector<std::byte>{}
                                                         : roots_of_prime(radix, sweep.precision));
  if (stages.length != points) {
    const auto square = [&](Index i) { return i * i % (2 * points); };
    chirp = ops::powers_of_root(2 * points, points, sweep.precision, square);
    chirp_spectrum = spectrum_of_chirp(ops::powers_of_root(2 * points, points, Precision::float64, square),
                                       stages.length, sweep.precision);
  }
  std::ranges::iota(in_order, 0);
  places = chirp.empty() ? stage_places : in_order;
  const bool in_pairs = points != sweep.length;
  for (Index i = 0; i < 2 * points; ++i) {
    const Index point = in_pairs ? i / 2 : i % points;
    const Index part = in_pairs ? 1 - i % 2 : i / points;
    const Index place = places[point];
    real_places.push_back(static_cast<int>(place < kept ? 2 * place + part : 2 * (place - (points - kept)) + 1));
  }
  places.push_back(static_cast<int>(points));
}

int vector_bytes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 0;
}

}  // namespace weft::cpu
