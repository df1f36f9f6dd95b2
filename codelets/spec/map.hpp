// A map computes each element of a box from a few elements of its input, and from the same element of other arrays:
//
//   load, or sum a few terms along one axis -> pointwise steps -> store
#pragma once

#include "spec/walk.hpp"

namespace weft {

/// Along one axis, output `first + j * pace` gains `weight` times input `from + j * step`, for each j below `count`.
struct Term {
  Index first = 0;
  Index count = 0;
  Index from = 0;
  Index step = 1;
  Index pace = 1;  ///< 1 or 2
  double real_weight = 1;
  double imaginary_weight = 0;
  bool conjugate = false;  ///< the input, before the weight
  bool operator==(const Term& other) const = default;
};

/// Each has a functor in ops/pointwise.hpp.
enum class PointKind : std::uint8_t {
  take,
  scale,
  multiply,
  multiply_conjugate,
  conjugate,
  hold_sum,
  multiply_by_held,
  divide_by_held,
  rotate,
  differentiate,
  magnitude,
  power,
  phase,
  real_part,
  imaginary_part,
  join_imaginary,
  store_imaginary,
  at_least_zero,
  likelihood_ratio,
  correct,
  standardize,
  pearson,
};

/// Those that the fused GPU kernel can apply as it stores.
constexpr bool is_epilogue(PointKind kind) { return kind == PointKind::likelihood_ratio || kind == PointKind::correct; }

/// A pointwise step without its operand. The functors say what the numbers mean.
struct PointOp {
  PointKind kind = PointKind::take;
  double real = 0;
  double imaginary = 0;
  Index modulus = 0;
  Index factor = 0;
  Index shift = 0;
  bool operator==(const PointOp& other) const = default;
};

struct PointStep {
  enum class Uses : std::uint8_t { nothing, position, array, output };

  PointOp op;
  Uses uses = Uses::nothing;
  Walk walk;
};

struct Map {
  static constexpr int kMaxTerms = 4;
  static constexpr int kMaxSteps = 12;

  Precision precision = Precision::float32;
  bool is_real = false;  ///< every value on the way is
  Loops loops;
  Walk out;

  // NOLINTBEGIN(modernize-avoid-c-arrays): indexed in GPU code
  /// Without terms the value starts as 0, and the first step takes the input.
  int term_count = 0;
  Term terms[kMaxTerms];
  Walk position;     ///< of the output, along the terms' axis
  Walk line;         ///< where position 0 of the input would be
  Index stride = 0;  ///< of the input along that axis

  int step_count = 0;
  PointStep steps[kMaxSteps];
  // NOLINTEND(modernize-avoid-c-arrays)
};

}  // namespace weft
