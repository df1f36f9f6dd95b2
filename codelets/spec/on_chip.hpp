// The lengths that the fused GPU kernel is built for, and how it is launched. The planner's cost model reads the same.
#pragma once

#include <array>
#include <numeric>
#include <optional>

#include "spec/sweep.hpp"

namespace weft {

struct OnChipLength {
  int length;
  int points;  ///< held by one thread; every radix divides it
};

/// Powers of two, and the lengths just above them that a kernel's halo leads to.
inline constexpr std::array<OnChipLength, 36> kOnChipLengths{
    {{16, 8},    {32, 8},    {48, 12},   {64, 8},    {72, 12},   {80, 20},   {96, 12},   {128, 16},  {144, 12},
     {160, 20},  {192, 24},  {256, 16},  {288, 24},  {320, 20},  {384, 24},  {432, 24},  {512, 32},  {540, 30},
     {576, 24},  {600, 30},  {640, 20},  {768, 24},  {864, 24},  {1024, 32}, {1080, 30}, {1152, 24}, {1280, 20},
     {1536, 24}, {2048, 16}, {2304, 24}, {3072, 24}, {4096, 16}, {4608, 24}, {6144, 24}, {8192, 32}, {16384, 32}}};

/// The radix of the stage that follows `done` points of transform.
constexpr int next_radix(int length, int points, int done) { return std::gcd(length / done, points); }

/// The most threads that fit in a multiprocessor's 64 Ki registers, with room to work beside their points.
constexpr int on_chip_thread_limit(int points, Precision precision) {
  const int single = points <= 16 ? 1024 : points <= 24 ? 768 : points <= 30 ? 576 : 512;
  return precision == Precision::float32 ? single : single / 64 * 32;
}

/// The bytes of shared memory that say where one line lies.
inline constexpr int kOnChipLineBytes = 80;

struct OnChipLaunch {
  int entry;  ///< in kOnChipLengths
  int threads_per_line;
  int lines;  ///< in a block; a power of two where they are columns
  int pitch;  ///< points from one line to the next in shared memory
  int shared_bytes;
};

/// Whether the leaner kernel for plain complex transforms can run the sweep, whose batch axes are merged.
bool suits_plain_kernel(const Sweep& sweep);

/// Empty where the fused kernel cannot run the sweep in `shared_limit` bytes a block.
std::optional<OnChipLaunch> on_chip_launch(const Sweep& sweep, Index shared_limit);

}  // namespace weft
