// A pass is a run of stages that can be done box by box.
#pragma once

#include <span>

#include "plan/stage.hpp"

namespace weft::plan {

/// What one stage reads and writes for one box of its pass.
struct StageBoxes {
  Box in;   ///< may be less than the stage before writes
  Box out;  ///< along an axis whose window is open, its frames one after another
  Frames frames;
  std::vector<Box> sides;
};

struct Pass {
  std::vector<Stage> stages;
  Precision precision = Precision::float32;
  Dims in_shape;
  Dims out_shape;
  std::vector<SideUse> sides;  ///< of all the stages, in order

  Pass(std::span<const Stage> run, Precision run_precision, const Dims& input_shape);

  [[nodiscard]] DType out_type() const { return stages.back().output_type(precision); }

  /// Boxes may be cut along `axis`, best at multiples of this. 0 if they must hold whole lines.
  [[nodiscard]] Index granule(int axis) const { return granules_[axis]; }
  /// The stage with seams along whose axis the pass is cut all the same, if there is one. No box may cross them.
  [[nodiscard]] const Stage* parted_stage() const;
  /// How many inputs along `axis` two neighbouring boxes both read for a window.
  [[nodiscard]] Index overlap(int axis) const;
  /// Whether neighbouring boxes may read some of the same input along an axis.
  [[nodiscard]] bool has_halo() const;
  /// Whether each box writes exactly the box that it reads, and can do so in place.
  [[nodiscard]] bool keeps_lines() const;

  /// What a box of the output is made from, stage by stage.
  [[nodiscard]] std::vector<StageBoxes> trace(const Box& out) const;
  [[nodiscard]] Box input_box(const Box& out) const { return trace(out).front().in; }
  /// One for each of `sides`.
  [[nodiscard]] std::vector<Box> side_boxes(const Box& out) const;

 private:
  [[nodiscard]] Index find_granule(int axis) const;

  std::vector<Dims> shapes_;  ///< before each stage, and after the last
  Dims granules_;
};

}  // namespace weft::plan
