// The CPU's fused kernel: it transforms as many lines at once as a vector register has lanes, so that no butterfly
// needs a shuffle and columns need no transposition.
#pragma once

#include <array>
#include <vector>

#include "ops/roots.hpp"
#include "spec/cpu_method.hpp"

namespace weft::cpu {

/// What transforms of one kind, length and precision share. The bytes are complex numbers of that precision.
struct LaneTables {
  /// How many pairs of a prime's frequencies are summed at once.
  static constexpr int kPairs = 3;

  explicit LaneTables(const Sweep& sweep);

  Index points;
  LaneStages stages;
  /// The points that go on after the first stage. In a real transform of odd length, the runs beyond them either mirror
  /// earlier ones or, if the result is real, join them.
  Index kept;
  bool has_real_result;
  std::vector<int> stage_places;  ///< where the stages leave each of their frequencies
  std::vector<int> places;        ///< where the transform leaves each frequency; the one at `points` follows them
  std::vector<int> real_places;   ///< counted in reals, where an inverse transform leaves each real sample
  std::vector<int> in_order;
  std::vector<std::byte> roots;        ///< the powers up to `points` of the root of four times as many
  std::vector<std::byte> stage_roots;  ///< every power of the root of the stages' length
  /// For each stage of a radix p that is not unrolled: the roots of p to the powers r * k, by kPairs of k, then r, then
  /// k.
  std::vector<std::vector<std::byte>> prime_roots;
  std::vector<std::byte> chirp;           ///< Bluestein's, if the stages are longer than the points
  std::vector<std::byte> chirp_spectrum;  ///< of its conjugate, over the stages' length
};

/// Each result is a weighted sum of two reals.
struct Blends {
  std::vector<std::array<int, 2>> sources;
  std::vector<std::byte> weights;  ///< in pairs, of the sweep's precision
};

struct LaneCall {
  Sweep sweep;
  Index groups;  ///< as in CpuMethod
  Index depth;   ///< likewise
  const LaneTables* tables;
  ops::Roots twiddles;
  const Blends* before = nullptr;  ///< of a MappedSweep
  const Blends* after = nullptr;
};

/// `call.sweep` is a CpuMethod's for lanes of `Bytes`, 32 or 64, which the processor has.
template <int Bytes>
void run_lanes(const LaneCall& call, const Bindings& bindings);

}  // namespace weft::cpu
