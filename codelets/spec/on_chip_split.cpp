#include "spec/on_chip_split.hpp"

#include <tuple>
#include <utility>

#include "spec/box.hpp"

namespace weft {
namespace {

/// Longer columns come in bundles too narrow for the memory, and are split again if they can be.
constexpr Index kLongestWideColumn = 2304;

/// The smaller of the two most even factors that are both fused lengths, or 0.
Index even_factor(Index length) {
  Index factor = 0;
  for (const OnChipLength& first : kOnChipLengths) {
    for (const OnChipLength& second : kOnChipLengths) {
      if (first.length <= second.length && Index{first.length} * second.length == length) factor = first.length;
    }
  }
  return factor;
}

Index first_factor(Index length) {
  Index factor = even_factor(length);
  Index longest = factor == 0 ? kNever : length / factor;
  if (longest <= kLongestWideColumn) return factor;
  for (const OnChipLength& first : kOnChipLengths) {
    const Index second = length % first.length == 0 ? even_factor(length / first.length) : 0;
    const Index largest = second == 0 ? kNever : std::max<Index>(first.length, length / first.length / second);
    if (largest < longest) std::tie(factor, longest) = std::pair(first.length, largest);
  }
  return factor;
}

/// Between the parts, each line lies in the work area with sample k1 of column j2 at `k1 + n1 * j2`. That makes the
/// second part a sweep of columns whose frequencies `k1 + n1 * k2` are in their natural order, as the filter's are.
class Splitter {
 public:
  Splitter(const Sweep& whole, Index n1, Index work_offset)
      : whole_(whole),
        n1_(n1),
        n2_(whole.length / n1),
        columns_(loads_columns(whole) || stores_columns(whole)),
        inner_(columns_ ? whole.batch[0].extent : 1),
        between_{kWork, work_offset, complex_type(whole.precision)} {}

  [[nodiscard]] std::vector<Sweep> parts() const {
    // What folding owes to the index of a part's line goes into the twiddles, as a quarter of a frequency.
    const Index folded = whole_.fold ? -1 : 0;
    const Index unfolded = whole_.unfold ? -1 : 0;
    const bool inverse = whole_.transform == Transform::inverse;
    const Twiddle twiddle{Twiddle::Exponent::product, inverse, 4 * whole_.length};

    Sweep first = within_work(inverse ? Transform::inverse : Transform::forward, true);
    take_input(first);
    first.twiddle = twiddle;
    if (inverse) {
      set_columns(first, unfolded, 4);
    } else {
      set_columns(first, 0, 1);
      first.twiddle.scale = 4;
      first.twiddle.shift = folded;
    }

    Sweep second = within_work(whole_.transform, false);
    if (whole_.transform != Transform::convolve) {
      give_output(second, n1_);
      return {first, second};
    }
    take_filter(second, n1_);
    second.twiddle = twiddle;
    second.twiddle.conjugate = true;
    set_columns(second, unfolded, 4);
    Sweep third = within_work(Transform::inverse, true);
    give_output(third, n2_);
    return {first, second, third};
  }

 private:
  /// The batch axis that runs over the other half of the split, and those that the whole sweep has.
  [[nodiscard]] int new_axis() const { return columns_ ? 1 : 0; }
  [[nodiscard]] LineOrigin& step_of(Sweep& part, int whole_axis) const {
    return part.batch[whole_axis + (whole_axis >= new_axis() ? 1 : 0)].step;
  }

  [[nodiscard]] Sweep within_work(Transform transform, bool along_n1) const {
    Sweep part;
    part.transform = transform;
    part.precision = whole_.precision;
    part.length = along_n1 ? n1_ : n2_;
    part.in = part.out = between_;
    const Index stride = along_n1 ? inner_ : inner_ * n1_;
    const Index across = along_n1 ? inner_ * n1_ : inner_;
    part.load = {stride, part.length, 0, part.length, part.length};
    part.store = {stride, 0, part.length};
    Index pitch = inner_ * whole_.length;
    for (int axis = 0; axis <= whole_.batch_rank; ++axis) {
      if (axis == new_axis()) part.batch[part.batch_rank++] = {along_n1 ? n2_ : n1_, {.in = across, .out = across}};
      if (axis == whole_.batch_rank) break;
      const Index extent = whole_.batch[axis].extent;
      const Index step = axis < new_axis() ? 1 : std::exchange(pitch, pitch * extent);
      part.batch[part.batch_rank++] = {extent, {.in = step, .out = step}};
    }
    return part;
  }

  /// Copies some members of the whole sweep's origin and steps.
  void inherit(Sweep& part, std::initializer_list<Index LineOrigin::*> members) const {
    for (const auto member : members) {
      part.origin.*member = whole_.origin.*member;
      part.batch[new_axis()].step.*member = 0;
      for (int axis = 0; axis < whole_.batch_rank; ++axis)
        step_of(part, axis).*member = whole_.batch[axis].step.*member;
    }
  }

  void set_columns(Sweep& part, Index first, Index step) const {
    part.origin.column = first;
    part.batch[new_axis()].step.column = step;
  }

  void take_input(Sweep& part) const {
    inherit(part, {&LineOrigin::in, &LineOrigin::read});
    part.in = whole_.in;
    part.fold = whole_.fold;
    part.conjugate_loads_from = whole_.conjugate_loads_from;
    part.load = whole_.load;
    part.filters_loads = whole_.filters_loads;
    if (part.filters_loads) take_filter(part, n2_);
    part.batch[new_axis()].step.read = std::exchange(part.load.spacing, whole_.load.spacing * n2_);
  }

  void take_filter(Sweep& part, Index spacing) const {
    inherit(part, {&LineOrigin::filter});
    part.filter = whole_.filter;
    part.filter_stride = whole_.filter_stride * spacing;
    part.batch[new_axis()].step.filter = whole_.filter_stride;
  }

  void give_output(Sweep& part, Index spacing) const {
    inherit(part, {&LineOrigin::out, &LineOrigin::write, &LineOrigin::column, &LineOrigin::phase});
    part.out = whole_.out;
    part.unfold = whole_.unfold;
    part.check_finite = whole_.check_finite;
    part.conjugate_stores_from = whole_.conjugate_stores_from;
    part.scale = whole_.scale;
    part.twiddle = whole_.twiddle;
    part.store = whole_.store;
    LineOrigin& step = part.batch[new_axis()].step;
    step.write = step.phase = std::exchange(part.store.spacing, whole_.store.spacing * spacing);
  }

  const Sweep& whole_;
  Index n1_;
  Index n2_;
  bool columns_;
  Index inner_;
  Operand between_;
};

bool append(const Sweep& unmerged, Index shared_limit, Index work_offset, OnChipSequence& sequence) {
  const Sweep sweep = merge_batch(unmerged);
  const std::optional<OnChipLaunch> launch = on_chip_launch(sweep, shared_limit);
  const bool lone_columns = launch && launch->lines == 1 && (loads_columns(sweep) || stores_columns(sweep));
  if (launch && !lone_columns) {
    sequence.parts.push_back({sweep, *launch});
    return true;
  }
  // The parts would take a sector for each sample of the side that lies in rows.
  const bool transposes = loads_columns(sweep) != stores_columns(sweep) && sweep.batch[0].extent >= 8;
  if (transposes && work_offset == 0) return false;
  const Index n1 =
      is_fusable(sweep) && shared_limit > 0 && sweep.length > kLongestWideColumn ? first_factor(sweep.length) : 0;
  if (n1 == 0 || sweep.batch_rank == Sweep::kMaxBatchRank) return false;
  const Index work_end =
      work_offset + round_up(bytes_of({line_count(sweep), sweep.length}, complex_type(sweep.precision)), 256);
  sequence.work_bytes = std::max(sequence.work_bytes, work_end);
  const std::vector<Sweep> parts = Splitter(sweep, n1, work_offset).parts();
  return std::all_of(parts.begin(), parts.end(),
                     [&](const Sweep& part) { return append(part, shared_limit, work_end, sequence); });
}

}  // namespace

bool append_on_chip(const Sweep& sweep, Index shared_limit, OnChipSequence& sequence) {
  return append(sweep, shared_limit, 0, sequence);
}

}  // namespace weft
