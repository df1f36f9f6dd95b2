// Blurs a noisy volume with a Gaussian, checks the result against direct sums, and says which devices did the work.
#include <cmath>
#include <iostream>
#include <random>
#include <weft/weft.hpp>

#include "verdict.hpp"

namespace {

using weft::Index;

constexpr Index kSide = 256;
constexpr Index kTaps = 17;
constexpr Index kCentre = kTaps / 2;

std::vector<float> gaussian() {
  std::vector<float> taps;
  for (Index z = -kCentre; z <= kCentre; ++z) {
    for (Index y = -kCentre; y <= kCentre; ++y) {
      for (Index x = -kCentre; x <= kCentre; ++x)
        taps.push_back(std::exp(static_cast<float>(z * z + y * y + x * x) / -18));
    }
  }
  return taps;
}

double direct_sum(const std::vector<float>& volume, const std::vector<float>& taps, Index voxel) {
  double sum = 0;
  for (Index tap = 0; tap < kTaps * kTaps * kTaps; ++tap) {
    const Index z = voxel / (kSide * kSide) + kCentre - tap / (kTaps * kTaps);
    const Index y = voxel / kSide % kSide + kCentre - tap / kTaps % kTaps;
    const Index x = voxel % kSide + kCentre - tap % kTaps;
    if (std::min({z, y, x}) >= 0 && std::max({z, y, x}) < kSide)
      sum += double{taps[tap]} * volume[(z * kSide + y) * kSide + x];
  }
  return sum;
}

bool blur() {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> noise(-1, 1);
  std::vector<float> volume(kSide * kSide * kSide);
  for (float& voxel : volume) voxel = noise(random);
  const std::vector<float> taps = gaussian();
  std::vector<float> blurred(volume.size());

  const weft::Runtime runtime;
  const weft::ConstView in(volume.data(), {kSide, kSide, kSide});
  const weft::ConstView kernel(taps.data(), {kTaps, kTaps, kTaps});
  const weft::Plan plan = runtime.plan_convolution(in, kernel, weft::View(blurred.data(), in.shape));
  plan.run();

  Deviation deviation;
  for (int probe = 0; probe < 500; ++probe) {
    const auto voxel = static_cast<Index>(random() % volume.size());
    deviation.add(blurred[voxel], direct_sum(volume, taps, voxel));
  }

  const weft::Stats stats = plan.stats();
  std::cout << "Convolved " << to_string(in.shape) << " with " << to_string(kernel.shape) << " in "
            << stats.seconds * 1e3 << " ms, by " << plan.describe();
  for (const weft::DeviceStats& device : stats.devices)
    std::cout << device.name << " ran " << device.tasks << " tasks\n";
  return check("relative error at 500 voxels", deviation.value(), 2e-6);
}

}  // namespace

int main() { return status_of(blur); }
