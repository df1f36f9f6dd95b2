// Lines too long for one task. An axis of n1 * n2 points is seen as two axes, A of n1 and B of n2, and transformed
// along each in turn with a twiddle between. A length with no such factors becomes a convolution, after Bluestein.
#pragma once

#include "plan/problem.hpp"

namespace weft::plan {

/// Appends parts to a recipe, keeping the arrays between them on one device.
class LongAxis {
 public:
  LongAxis(Recipe& recipe, const Machine& machine, int device) : recipe_(recipe), machine_(machine), device_(device) {}

  /// A packed array in the memory order of `like`.
  Field temporary(const Field& like, const Dims& shape, DType type);

  /// `stage` is a plain transform from `in` to `out`.
  void transform(Field in, const Field& out, const Stage& stage, bool aliased);

  void convolve(const ConvolutionProblem& problem);

 private:
  /// The stages that take one array to `length` points along the axis, and back.
  struct Frame {
    Index length;
    std::vector<Stage> load;
    Stage load_kernel;
    Stage store;
    bool check_finite;
  };

  void four_step(const Field& in, const Field& out, const Stage& stage, Index rows, bool aliased);
  void bluestein(const Field& in, const Field& out, const Stage& stage);
  void convolve_cyclically(const Field& in, const Field& kernel, const Field& out, const Frame& frame);

  Recipe& recipe_;
  const Machine& machine_;
  int device_;
};

}  // namespace weft::plan
