// What a CPU's and a GPU's way of running a map have in common. Both take a strip of elements through one step at a
// time, so that choosing the step costs little for each element.
#pragma once

#include "ops/pointwise.hpp"
#include "ops/walking.hpp"

namespace weft::ops {

// NOLINTBEGIN(modernize-avoid-c-arrays): indexed in GPU code
/// A map with its tables and addresses.
struct MapCall {
  Map map;
  Roots roots[Map::kMaxSteps];
  const void* lane_turns[Map::kMaxSteps] = {};  ///< on a CPU: what a rotation's root gains from lane 0 to each lane
  void* operands[Map::kMaxSteps] = {};
  const void* in = nullptr;
  void* out = nullptr;

  template <class RootsOf>
  MapCall(const Map& described, RootsOf roots_of) : map(described) {
    for (int step = 0; step < map.step_count; ++step) {
      if (map.steps[step].op.modulus > 0) roots[step] = roots_of(map.steps[step].op.modulus);
    }
  }

  [[nodiscard]] MapCall bound(const Bindings& bindings) const {
    MapCall call = *this;
    for (int step = 0; step < map.step_count; ++step) call.operands[step] = bindings.address(map.steps[step].walk.at);
    call.in = bindings.address(map.line.at);
    call.out = bindings.address(map.out.at);
    return call;
  }
};
// NOLINTEND(modernize-avoid-c-arrays)

/// What a term makes of one input. `sign` is -1 to conjugate that.
template <class Real>
WEFT_HD Complex<Real> weighted(Complex<Real> input, Complex<Real> weight, Real sign) {
  const Complex<Real> sample{input.re, input.im * sign};
  // A NaN in one part stays there under a real weight.
  return weight.im == 0 ? sample * weight.re : sample * weight;
}

}  // namespace weft::ops
