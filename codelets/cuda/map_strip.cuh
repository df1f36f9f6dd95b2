// One GPU thread's share of a map, held in its registers.
#pragma once

#include "ops/map_call.hpp"

namespace weft::cuda {

/// Calls `visit(lane)` for each below `count`. The lanes are registers, so their loop must be unrolled.
template <int Lanes, class Visit>
WEFT_HD void for_each_lane(int count, Visit visit) {
  WEFT_UNROLL
  for (int lane = 0; lane < Lanes; ++lane) {
    if (lane < count) visit(lane);
  }
}

/// `count` turns of the fastest loop, `gap` apart from `first` on. `IsReal` says that the map is, which halves the
/// work.
template <class Real, int Lanes, bool IsReal>
class MapStrip {
 public:
  WEFT_HD MapStrip(const ops::MapCall& call, const ops::Row& row, Index first, Index gap, int count)
      : call_(call), row_(row), first_(first), gap_(gap), count_(count) {}

  WEFT_HD void run() {
    const Map& map = call_.map;
    for_each_lane<Lanes>(count_, [&](int lane) {
      values_[lane].set({});
      held_[lane].set({});
      others_[lane].set({});
    });
    for (int term = 0; term < map.term_count; ++term) add(map.terms[term]);
    // The last round only stores the values.
    for (int index = 0; index <= map.step_count; ++index) {
      const bool is_last = index == map.step_count;
      const Walk& walk = is_last ? map.out : map.steps[index].walk;
      const Index offset = row_.offset(walk, first_);
      const Index stride = gap_ * walk.step[0];
      if (is_last) {
        for_each_lane<Lanes>(count_, [&](int lane) { others_[lane].set(values_[lane].get()); });
      } else {
        if (map.steps[index].uses == PointStep::Uses::array) load(walk.at.type, call_.operands[index], offset, stride);
        apply(index, offset, stride);
        if (map.steps[index].uses != PointStep::Uses::output) continue;
      }
      store(walk.at.type, is_last ? call_.out : call_.operands[index], offset, stride);
    }
  }

 private:
  /// A lane's number, which takes no room for an imaginary part that cannot be there.
  struct Cell {
    std::conditional_t<IsReal, Real, Complex<Real>> number;

    WEFT_HD void set(Complex<Real> value) {
      if constexpr (IsReal) {
        number = value.re;
      } else {
        number = value;
      }
    }
    [[nodiscard]] WEFT_HD Complex<Real> get() const { return ops::to_complex<Real>(number); }
  };

  WEFT_HD void add(const Term& term) {
    const Map& map = call_.map;
    const Index line = row_.offset(map.line, first_);
    const Index into = row_.offset(map.position, first_) - term.first;
    const Complex<Real> weight{static_cast<Real>(term.real_weight), static_cast<Real>(term.imaginary_weight)};
    const Real sign = term.conjugate ? -1 : 1;
    const auto turn = [&](int lane) -> Index {
      const Index distance = into + lane * gap_ * map.position.step[0];
      const Index j = distance >> (term.pace - 1);
      return (distance & (term.pace - 1)) == 0 && j < term.count ? j : -1;
    };
    ops::with_elements(map.line.at.type, call_.in, [&](const auto* in) {
      for_each_lane<Lanes>(count_, [&](int lane) {
        const Index j = turn(lane);
        others_[lane].set(
            j < 0 ? Complex<Real>{}
                  : ops::to_complex<Real>(
                        in[line + lane * gap_ * map.line.step[0] + (term.from + j * term.step) * map.stride]));
      });
    });
    for_each_lane<Lanes>(count_, [&](int lane) {
      values_[lane].set(values_[lane].get() + ops::weighted(others_[lane].get(), weight, sign));
    });
  }

  WEFT_HD void load(DType type, const void* data, Index offset, Index stride) {
    ops::with_elements(type, data, [&](const auto* elements) {
      for_each_lane<Lanes>(
          count_, [&](int lane) { others_[lane].set(ops::to_complex<Real>(elements[offset + lane * stride])); });
    });
  }

  WEFT_HD void apply(int index, Index position, Index stride) {
    ops::with_functor<Real>(call_.map.steps[index].op, call_.roots[index], [&](auto functor) {
      for_each_lane<Lanes>(count_, [&](int lane) {
        ops::Element<Real> element{values_[lane].get(), held_[lane].get(), others_[lane].get(),
                                   position + lane * stride};
        functor(element);
        values_[lane].set(element.value);
        held_[lane].set(element.held);
        others_[lane].set(element.other);
      });
    });
  }

  WEFT_HD void store(DType type, void* data, Index offset, Index stride) const {
    ops::with_results(type, data, [&](auto* elements) {
      elements += offset;
      for_each_lane<Lanes>(count_, [&](int lane) { ops::put(elements[lane * stride], others_[lane].get()); });
    });
  }

  const ops::MapCall& call_;
  const ops::Row& row_;
  Index first_;
  Index gap_;
  int count_;
  Cell values_[Lanes];
  Cell held_[Lanes];
  Cell others_[Lanes];
};

}  // namespace weft::cuda
