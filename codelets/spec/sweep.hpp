// A sweep is the unit of computation: the same chain of steps, run on every line of one axis of a box.
//
//   load (convert, extend, fold) -> transform -> [multiply -> inverse transform] -> store (unfold, crop, scale)
#pragma once

#include "spec/operand.hpp"

namespace weft {

enum class Transform : std::uint8_t {
  none,
  forward,
  inverse,
  convolve,      ///< forward, multiply by the filter, inverse
  real_forward,  ///< real samples to the half spectrum
  real_inverse,  ///< ignores the imaginary parts of DC and Nyquist; a direct cuFFT call overwrites its input
};

constexpr bool is_real(Transform transform) {
  return transform == Transform::real_forward || transform == Transform::real_inverse;
}

/// What tells one line from another.
struct LineOrigin {
  Index in = 0;  ///< elements from the operand's start
  Index out = 0;
  Index filter = 0;
  Index read = 0;    ///< the position along the axis of the frame's first sample
  Index write = 0;   ///< the output position of the frame's first sample; negative where the start is discarded
  Index column = 0;  ///< multiplies the twiddle's exponent
  Index phase = 0;   ///< for part of a split line: the index, in the whole frame, of its first stored sample
  bool operator==(const LineOrigin& other) const = default;
};

/// One loop over lines: another axis of the box, or the overlap-save tiles along the sweep's own.
struct BatchAxis {
  Index extent = 1;
  LineOrigin step;
  bool operator==(const BatchAxis& other) const = default;
};

/// Maps positions along the axis to the input.
struct LoadMap {
  Index stride = 1;
  Index extent = 0;  ///< of the whole axis, outside which the boundary rule applies
  Index first = 0;   ///< the operand holds positions [first, first + held), which under `wrap` may leave the axis
  Index held = 0;
  Index end = 0;  ///< positions from here on are zero whatever the rule
  Boundary boundary = Boundary::zero;
  Index spacing = 1;  ///< positions from one sample to the next; more than 1 only in the parts of a split line
  bool operator==(const LoadMap& other) const = default;
};

/// Sample i >= skip of a frame goes to position `write + i`, if that is below `end`.
struct StoreMap {
  Index stride = 1;
  Index skip = 0;
  Index end = 0;
  Index spacing = 1;  ///< as in LoadMap
  bool operator==(const StoreMap& other) const = default;
};

/// A root of unity by which each stored sample is multiplied: exp(-2 pi i e / modulus), or its conjugate.
struct Twiddle {
  enum class Exponent : std::uint8_t {
    none,
    product,  ///< e = sample * column, which joins the halves of a split axis
    square,   ///< e = (sample + column)^2, Bluestein's chirp
  };
  Exponent exponent = Exponent::none;
  bool conjugate = false;
  Index modulus = 1;
  Index scale = 1;  ///< in the parts of a split line, `position * scale + shift` stands for the sample
  Index shift = 0;
  bool operator==(const Twiddle& other) const = default;
};

inline constexpr Index kNever = Index{1} << 62;

struct Sweep {
  /// Five other axes, two of them split in tiles and bins, and the sweep's own tiles.
  static constexpr int kMaxBatchRank = 8;

  Transform transform = Transform::forward;
  Precision precision = Precision::float32;
  Index length = 1;  ///< of the transform

  /// Real convolutions run as complex ones of half the length. 2N real samples x are folded into the N points
  /// (x[j] + i x[j + N]) exp(i pi j / 2N), whose cyclic convolution is the negacyclic convolution of x. That differs
  /// from the cyclic one only in the sign of what wraps round, which a linear convolution discards.
  bool fold = false;
  bool unfold = false;

  bool filters_loads = false;  ///< an inverse transform first multiplies its input by the filter
  bool check_finite = false;
  bool is_mapped = false;               ///< part of a MappedSweep: it loads all the reals of a line, and stores as many
  Index conjugate_loads_from = kNever;  ///< the first position to be conjugated
  Index conjugate_stores_from = kNever;  ///< the first sample of a frame to be conjugated
  double scale = 1;
  Twiddle twiddle;

  Operand in;
  Operand out;
  Operand filter;
  LoadMap load;
  StoreMap store;
  Index filter_stride = 1;

  LineOrigin origin;
  int batch_rank = 0;
  BatchAxis batch[kMaxBatchRank];  // NOLINT(modernize-avoid-c-arrays): indexed in GPU code. Fastest first.

  bool operator==(const Sweep& other) const = default;
};

inline bool has_filter(const Sweep& sweep) { return sweep.transform == Transform::convolve || sweep.filters_loads; }

/// Of each line.
inline int transforms_of(const Sweep& sweep) {
  return sweep.transform == Transform::convolve ? 2 : sweep.transform == Transform::none ? 0 : 1;
}

Index line_count(const Sweep& sweep);

/// The elements from the first to the last that one side of a sweep with positive strides touches.
Index reach_of(const Sweep& sweep, Index samples, Index stride, Index LineOrigin::* side);

/// The samples of a frame as it is loaded, and as it is stored.
Index samples_in(const Sweep& sweep);
Index samples_out(const Sweep& sweep);

/// The type of those samples.
DType frame_type_in(const Sweep& sweep);
DType frame_type_out(const Sweep& sweep);

/// Whether the sweep is a library call on the arrays as they lie, apart from its scale.
bool is_plain(const Sweep& sweep);

/// Whether it is a complex transform that conjugates all of a line or none, and stores the type that it computes.
bool is_fusable(const Sweep& sweep);

/// Whether neighbouring lines lie closer in memory than neighbouring samples do.
bool loads_columns(const Sweep& sweep);
bool stores_columns(const Sweep& sweep);

/// The same sweep with neighbouring batch axes merged where they can be, and at least one batch axis.
Sweep merge_batch(Sweep sweep);

}  // namespace weft
