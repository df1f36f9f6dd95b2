// Runs a map on a strip of elements, one step at a time, so that choosing the step costs little for each element.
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

/// `count` turns of the fastest loop, `gap` apart from `first` on. `IsReal` says that the map is, which halves the
/// work.
template <class Real, int Lanes, bool IsReal>
class MapStrip {
 public:
  WEFT_HD MapStrip(const MapCall& call, const Row& row, Index first, Index gap, int count)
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
        if (map.steps[index].uses == PointStep::Uses::array)
          load(walk.at.type, call_.operands[index], offset, stride, count_);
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
        // Part by part, since the compiler does not vectorise copies of a whole struct.
        number.re = value.re;
        number.im = value.im;
      }
    }
    [[nodiscard]] WEFT_HD Complex<Real> get() const { return to_complex<Real>(number); }
  };

  WEFT_HD static void add_weighted(Cell& sum, const Cell& input, Complex<Real> weight, Real sign) {
    const Complex<Real> sample{input.get().re, input.get().im * sign};
    // A NaN in one part stays there under a real weight.
    sum.set(sum.get() + (weight.im == 0 ? sample * weight.re : sample * weight));
  }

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
#ifdef __CUDA_ARCH__
    with_elements(map.line.at.type, call_.in, [&](const auto* in) {
      for_each_lane<Lanes>(count_, [&](int lane) {
        const Index j = turn(lane);
        others_[lane].set(
            j < 0 ? Complex<Real>{}
                  : to_complex<Real>(
                        in[line + lane * gap_ * map.line.step[0] + (term.from + j * term.step) * map.stride]));
      });
    });
    for_each_lane<Lanes>(count_, [&](int lane) { add_weighted(values_[lane], others_[lane], weight, sign); });
#else
    // A CPU visits only the lanes that the term reaches, which lie evenly in the strip and in the input.
    const bool along = map.position.step[0] != 0;
    const Index j = along ? samples_before(into < 0 ? 0 : into, term.pace) : turn(0);
    const Index reached = along ? clamped(samples_before(into + count_, term.pace), 0, term.count) - j : count_;
    if (j < 0 || reached <= 0) return;
    load(map.line.at.type, call_.in, line + (term.from + j * term.step) * map.stride,
         along ? term.step * map.stride : map.line.step[0], static_cast<int>(reached));
    Cell* sums = values_ + (along ? j * term.pace - into : 0);
    for_each_lane<Lanes>(static_cast<int>(reached), along ? term.pace : 1,
                         [&](int lane, Index at) { add_weighted(sums[at], others_[lane], weight, sign); });
#endif
  }

  WEFT_HD void load(DType type, const void* data, Index offset, Index stride, int count) {
    with_elements(type, data, [&](const auto* elements) {
      for_each_lane<Lanes>(count, stride,
                           [&](int lane, Index at) { others_[lane].set(to_complex<Real>(elements[offset + at])); });
    });
  }

  WEFT_HD void apply(int index, Index position, Index stride) {
#ifndef __CUDA_ARCH__
    if (!IsReal && call_.map.steps[index].op.kind == PointKind::rotate) {
      // Looking up each lane's root would take a CPU longer than all the rest.
      const Complex<Real> shared = rotation<Real>(call_.map.steps[index].op, call_.roots[index], position);
      const auto* turns = static_cast<const Complex<Real>*>(call_.lane_turns[index]);
      return for_each_lane<Lanes>(count_,
                                  [&](int lane) { values_[lane].set(values_[lane].get() * (shared * turns[lane])); });
    }
#endif
    with_functor<Real>(call_.map.steps[index].op, call_.roots[index], [&](auto functor) {
      for_each_lane<Lanes>(count_, [&](int lane) {
        Element<Real> element{values_[lane].get(), held_[lane].get(), others_[lane].get(), position + lane * stride};
        functor(element);
        values_[lane].set(element.value);
        held_[lane].set(element.held);
        others_[lane].set(element.other);
      });
    });
  }

  template <class Number>
  WEFT_HD void store_as(void* data, Index offset, Index stride) const {
    Number* elements = static_cast<Number*>(data) + offset;
    for_each_lane<Lanes>(count_, stride, [&](int lane, Index at) {
      if constexpr (std::is_arithmetic_v<Number>) {
        elements[at] = static_cast<Number>(others_[lane].get().re);
      } else {
        elements[at] = to_complex<decltype(Number::re)>(others_[lane].get());
      }
    });
  }

  WEFT_HD void store(DType type, void* data, Index offset, Index stride) const {
    switch (type) {
      case DType::int32: return store_as<std::int32_t>(data, offset, stride);
      case DType::int64: return store_as<std::int64_t>(data, offset, stride);
      case DType::float32: return store_as<float>(data, offset, stride);
      case DType::float64: return store_as<double>(data, offset, stride);
      case DType::complex64: return store_as<Complex<float>>(data, offset, stride);
      default: return store_as<Complex<double>>(data, offset, stride);
    }
  }

  const MapCall& call_;
  const Row& row_;
  Index first_;
  Index gap_;
  int count_;
  Cell values_[Lanes];
  Cell held_[Lanes];
  Cell others_[Lanes];
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace weft::ops
