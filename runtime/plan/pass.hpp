// A stage acts along one axis of a whole array. A pass is a run of stages that can be done box by box.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/window.hpp"
#include "spec/sweep.hpp"

namespace weft::plan {

/// Becomes one sweep in each task, and shares the meaning of its fields. A line shorter than the transform is padded
/// with zeros.
struct Stage {
  int axis = 0;
  Transform transform = Transform::forward;
  Index length = 1;
  bool fold = false;
  bool unfold = false;
  bool real_part = false;  ///< store only that
  bool check_finite = false;
  Index conjugate_loads_from = kNever;
  Index conjugate_stores_from = kNever;
  double scale = 1;
  Twiddle twiddle;
  int twiddle_axis = 0;     ///< whose index is the twiddle's column
  Index twiddle_shift = 0;  ///< added to that index

  /// A forward stage opens the window: it cuts the axis into frames and leaves their spectra one after another. An
  /// inverse stage closes it. The other kinds do both.
  std::optional<Window> window;

  [[nodiscard]] bool opens() const { return window && transform != Transform::inverse; }
  [[nodiscard]] bool closes() const { return window && transform != Transform::forward; }
  [[nodiscard]] bool folded() const { return fold || unfold; }
  [[nodiscard]] Index frame_samples() const { return folded() ? 2 * length : length; }
  [[nodiscard]] DType output_type(Precision precision) const;

  /// The axis's extent afterwards, if it is not tiled.
  [[nodiscard]] Index output_extent() const;
};

/// A stage that only moves and converts samples: output o along `axis` is input `o + window.offset`.
Stage moving_stage(int axis, const Window& window, DType output_type);

struct Pass {
  std::vector<Stage> stages;
  Precision precision = Precision::float32;
  Dims in_shape;
  Dims out_shape;
  Dims filter_shape;  ///< empty unless a stage convolves

  /// `filter_shape` is that of the whole job's filter, if it has one.
  Pass(std::span<const Stage> run, Precision run_precision, const Dims& input_shape, const Dims& job_filter_shape);

  [[nodiscard]] DType out_type() const { return stages.back().output_type(precision); }
  [[nodiscard]] const Stage* first_on(int axis) const;

  /// Boxes may be cut along `axis`, best at multiples of this. 0 if they must hold whole lines.
  [[nodiscard]] Index granule(int axis) const;

  /// Whether neighbouring boxes may read some of the same input.
  [[nodiscard]] bool has_halo() const;

  /// The frames of a windowed axis, for a box of the output.
  [[nodiscard]] Frames frames(int axis, const Box& out) const;

  /// What a box of the output is made from.
  [[nodiscard]] Box input_box(const Box& out) const;
  [[nodiscard]] Box filter_box(const Box& out) const;
};

}  // namespace weft::plan
