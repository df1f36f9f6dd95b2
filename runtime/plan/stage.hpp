// A stage is one step of a job on a whole array. It becomes one step in each task.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "plan/window.hpp"
#include "spec/backend.hpp"

namespace weft::plan {

/// An array besides its input and output that a stage reads or writes. It broadcasts as in NumPy.
struct SideUse {
  enum class Access {
    read,
    write,
    read_output,  ///< it is the phase's own output, of which each element is read before it is replaced
  };

  int side = 0;  ///< in the phase
  Dims shape;
  Access access = Access::read;
};

struct MapOp {
  PointOp op;
  int side = -1;  ///< among the stage's
  int axis = -1;  ///< whose position it takes
};

struct Mapping {
  std::vector<MapOp> ops;
  std::vector<Term> terms = {};  ///< along the stage's axis, which then has `length` elements
  Dims shape = {};               ///< to broadcast to, if not empty
};

struct UserStage {
  std::shared_ptr<const UserFunctions> functions;
  Dims whole_axes;
};

inline constexpr int kNoAxis = -1;

/// A sweep, unless `work` says otherwise. It shares the meaning of a Sweep's fields, and pads a line that is shorter
/// than the transform with zeros.
struct Stage {
  int axis = 0;
  Transform transform = Transform::forward;
  Index length = 1;
  bool fold = false;
  bool unfold = false;
  bool real_part = false;  ///< store only that
  bool filters_loads = false;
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

  std::variant<std::monostate, Mapping, Reduction, UserStage> work;
  DType type = DType::complex128;  ///< of the result, unless it is a sweep
  /// A sweep's is its filter. An accumulating reduction's are Reduce's `second_out`, `earlier` and `second_earlier`.
  std::vector<SideUse> sides;
  /// The maps before and after this forward or real transform, as a DCT has them, may make a MappedSweep with it.
  bool joins_maps = false;
  bool starts_pass = false;
  /// Where its result lies in a larger array, whose indices pointwise steps and codelets are given. Empty for 0.
  Dims origin = {};

  [[nodiscard]] bool is_sweep() const { return std::holds_alternative<std::monostate>(work); }
  [[nodiscard]] const Mapping* mapping() const { return std::get_if<Mapping>(&work); }
  [[nodiscard]] const Reduction* reduction() const { return std::get_if<Reduction>(&work); }
  [[nodiscard]] const UserStage* user() const { return std::get_if<UserStage>(&work); }

  [[nodiscard]] bool opens() const { return window && transform != Transform::inverse; }
  [[nodiscard]] bool closes() const { return window && transform != Transform::forward; }
  [[nodiscard]] bool folded() const { return fold || unfold; }
  [[nodiscard]] Index frame_samples() const { return folded() ? 2 * length : length; }
  /// Whether its window takes more than one frame.
  [[nodiscard]] bool is_tiled() const;
  /// Whether neighbouring results may come from inputs that are far apart, as in a cyclic shift.
  [[nodiscard]] bool has_seams() const;
  /// Whether, not being a sweep, it cannot write its result over its input.
  [[nodiscard]] bool moves_samples() const { return !is_sweep() && (axis != kNoAxis || user() != nullptr); }

  [[nodiscard]] DType output_type(Precision precision) const;
  /// The axis's extent afterwards, if it is not tiled.
  [[nodiscard]] Index output_extent() const;
  [[nodiscard]] Dims output_shape(Dims shape) const;
};

/// The range of a term's j whose outputs lie in [begin, end).
std::pair<Index, Index> turns_within(const Term& term, Index begin, Index end);

Stage plain_stage(int axis, Transform transform, Index length);

/// A sweep that only moves and converts samples: output o along `axis` is input `o + window.offset`.
Stage moving_stage(int axis, const Window& window, DType output_type);

/// With no ops it copies and converts.
Stage pointwise_stage(DType type, std::vector<MapOp> ops = {}, std::vector<SideUse> sides = {});

Stage gathering_stage(int axis, Index extent, std::vector<Term> terms, DType type);

/// The stages that leave one summary for all of `axes`. An extremum's index counts over those axes in C order.
/// They start with `first` if that is one of the axes, and otherwise with the longest.
std::vector<Stage> reduction_stages(Statistic statistic, const Dims& shape, const Dims& axes, Index first = kNoAxis);

Stage reduction_stage(int axis, const Reduction& reduction);

}  // namespace weft::plan
