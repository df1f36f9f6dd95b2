// Turns a pipeline's steps into stages, following the shape and the kind of the values.
#pragma once

#include "api/arguments.hpp"
#include "plan/problem.hpp"
#include "weft/array.hpp"
#include "weft/pipeline.hpp"

namespace weft::detail {

class ChainBuilder {
 public:
  /// An array that a stage names, with the rank of the values.
  struct Side {
    using Kind = Bound::Kind;

    Kind kind;
    Input array;
  };

  struct Convolution {
    Input kernel;
    std::vector<plan::WindowedAxis> windows;
    bool correlates;
    bool real;
  };

  /// `order` is that of the input's axes in memory.
  ChainBuilder(const Pipeline& pipeline, const Dims& in_shape, DType in_type, const Dims& order, Precision precision,
               bool has_ranks = false);

  /// Makes the last stage leave `type`. With `apart`, that stage is a pass of its own.
  void finish(DType type, bool apart);

  // What the steps see. Shapes and axes are the caller's, without the spare axis.
  [[nodiscard]] Dims shape() const { return {shape_.begin(), shape_.begin() + rank_}; }
  [[nodiscard]] int axis(Index given) const;
  [[nodiscard]] Dims axes(const Dims& given) const;
  [[nodiscard]] bool is_complex() const { return complex_; }
  [[nodiscard]] bool is_index() const { return index_; }
  [[nodiscard]] Precision precision() const { return precision_; }
  /// An axis of one element after the caller's, if the pipeline asked for one.
  [[nodiscard]] int spare_axis() const { return shape_.size() > rank_ ? rank_ : plan::kNoAxis; }
  void require_real(const std::string& step) const;

  /// `axes` from the fastest in memory.
  [[nodiscard]] Dims in_memory_order(const Dims& axes) const;
  void transform(int axis, Transform transform, Index length, double scale = 1);
  /// `ops` name `arrays` by their positions. `complex` is what the values are afterwards.
  void pointwise(std::vector<plan::MapOp> ops, bool complex, const std::vector<Side>& arrays = {});
  void gather(int axis, Index extent, std::vector<Term> terms, bool complex);
  /// Zeros at the end, which a transform along the axis adds at no cost.
  void pad_at_end(int axis, Index extent) { shape_[axis] = extent; }
  /// Leaves summaries, from which `ops` take the result.
  void reduce(Statistic statistic, const Dims& axes, std::vector<plan::MapOp> ops, bool complex, bool index = false);
  void convolve(const Input& kernel, const ConvolutionOptions& options, bool correlate);
  void call(const Codelet& codelet);
  void store_imaginary(const Output& parts);
  /// Keeps an array alive for as long as the builder.
  Input own(const Array& array) { return owned_.emplace_back(array); }

  std::vector<std::variant<plan::Stage, Convolution>> links;
  std::vector<Side> sides;
  Dims reduced_axes;
  Index summarised = 1;  ///< the elements that each result of the last reduction stands for
  bool runs_on_cores = true;
  bool runs_on_gpus = true;

 private:
  [[nodiscard]] DType value_type(bool complex) const {
    return complex ? complex_type(precision_) : real_type(precision_);
  }
  plan::SideUse use(const Side& side);
  plan::Stage* last_stage();
  void append(const plan::Stage& stage);
  void add_padding();

  int rank_;
  Dims order_;
  Precision precision_;
  bool has_ranks_;
  Dims shape_;
  Dims held_;  ///< what the stages so far leave, which lacks the padding at the ends
  DType type_;
  bool complex_;
  bool index_ = false;
  std::optional<Output> imaginary_parts_;
  std::vector<Array> owned_;
};

}  // namespace weft::detail
