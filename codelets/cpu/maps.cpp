#include "cpu/maps.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/strided_loop.hpp"
#include "cpu/vectorised.hpp"
#include "spec/box.hpp"

// glibc has vector forms of these, but its headers offer them only under -ffast-math.
#if defined(__x86_64__) && !defined(__clang__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
extern "C" {
[[gnu::simd("notinbranch")]] float atan2f(float, float) noexcept;
[[gnu::simd("notinbranch")]] double atan2(double, double) noexcept;
}
#endif

namespace weft::cpu {
namespace {

/// A number for each lane, part by part so that loops over them need no shuffles.
template <class Real, bool IsReal>
struct Numbers {
  alignas(64) std::array<Real, kStripLanes> re;
  alignas(64) std::array<Real, kStripLanes> im;

  [[nodiscard]] Complex<Real> get(Index lane) const { return {re[lane], IsReal ? 0 : im[lane]}; }
  void set(Index lane, Complex<Real> value) {
    re[lane] = value.re;
    if constexpr (!IsReal) im[lane] = value.im;
  }
};

/// Elements `stride` apart in an array, one for each lane.
struct Elements {
  DType type;
  void* data;
  Index offset;
  Index stride;
  int count;
  Index next;  ///< elements from these to those of a later row, if rows are short; otherwise 0
};

/// The hardware prefetcher does not follow rows this short. On longer ones it does better alone.
constexpr Index kPrefetchedLanes = 256;

template <int ForWriting, class Number>
void prefetch(const Number* first, const Elements& elements) {
  if (elements.stride != 1 || elements.next == 0) return;
  const auto* bytes = reinterpret_cast<const char*>(first + elements.next);
  for (std::size_t at = 0; at < elements.count * sizeof(Number); at += 64)
    __builtin_prefetch(bytes + at, ForWriting, 2);
}

/// Few enough that the cache keeps a line for each, though they lie a power of two apart.
constexpr int kLanesAcross = 64;

/// Where the lanes read a cache line each, the loop along which those lines run; otherwise 0. Strips that follow that
/// loop use each line whole.
int loop_across(const Map& map) {
  const Walk& in = map.term_count > 0 ? map.line : map.steps[0].walk;
  const auto gap = [&](int loop) {
    const bool is_along_terms = map.term_count > 0 && map.position.step[loop] != 0;
    return std::abs(is_along_terms ? map.stride : in.step[loop]) * width_of(in.at.type);
  };
  for (int loop = 1; gap(0) >= 64 && loop < map.loops.rank; ++loop) {
    if (gap(loop) > 0 && gap(loop) < 64) return loop;
  }
  return 0;
}

/// Whether the map is one step without an operand, from complex values to dense rows of results as precise.
bool is_lone_step(const Map& map) {
  const Walk& in = map.steps[0].walk;
  // The compiler vectorises arc tangents only over dense values.
  if (in.step[0] != 1 && map.steps[1].op.kind == PointKind::phase) return false;
  return map.term_count == 0 && map.step_count == 2 && map.steps[1].uses == PointStep::Uses::nothing &&
         in.at.type == complex_type(map.precision) && map.out.step[0] == 1 &&
         (map.out.at.type == in.at.type || map.out.at.type == real_type(map.precision));
}

/// `IsReal` says that the map is, which halves the work.
template <class Real, bool IsReal>
class Strip {
 public:
  explicit Strip(const ops::MapCall& call)
      : call_(call),
        map_(call.map),
        across_(loop_across(map_)),
        width_(std::min<Index>(map_.loops.extent[0], across_ == 0 ? kStripLanes : kLanesAcross)),
        count_(static_cast<int>(width_)),
        is_lone_step_(is_lone_step(map_)),
        holds_(std::ranges::any_of(std::span(map_.steps, map_.step_count),
                                   [](const PointStep& step) { return step.op.kind == PointKind::hold_sum; })) {
    for (auto* numbers : {&values_, &held_, &others_}) clear(*numbers);
  }

  void run_all() {
    const Loops& loops = map_.loops;
    // Rows are numbered from the faster loops, so these are `pitch` apart.
    const Index together = across_ == 0 ? 1 : loops.extent[across_];
    const Index pitch = across_ == 0 ? 1 : Dims(loops.extent + 1, loops.extent + across_).product();
    for (Index group = 0, groups = row_count(loops) / together; group < groups; ++group) {
      const Index first_row = group / pitch * pitch * together + group % pitch;
      for (first_ = 0; first_ < loops.extent[0]; first_ += width_) {
        count_ = static_cast<int>(std::min(loops.extent[0] - first_, width_));
        for (Index member = 0; member < together; ++member) run(ops::Row(loops, first_row + member * pitch));
      }
    }
  }

 private:
  using Lanes = Numbers<Real, IsReal>;

  void run(const ops::Row& row) {
    if constexpr (!IsReal) {
      if (is_lone_step_) return run_lone_step(row);
    }
    if (holds_) clear(held_);
    is_blank_ = map_.term_count > 0 || map_.step_count == 0 || map_.steps[0].op.kind != PointKind::take;
    for (const Term& term : std::span(map_.terms, map_.term_count)) add(term, row);
    if (is_blank_) clear(values_);
    for (int index = 0; index < map_.step_count; ++index) run_step(index, row);
    store(values_, elements_of(map_.out, call_.out, row));
  }

  [[nodiscard]] Elements elements_of(const Walk& walk, const void* data, const ops::Row& row) const {
    const Index next = walk.step[std::max(across_, 1)] * (kPrefetchedLanes / width_);
    return {walk.at.type, const_cast<void*>(data), row.offset(walk, first_), walk.step[0], count_, next};
  }

  /// From array to array in one loop, so that its reads, its arithmetic and its writes overlap.
  WEFT_VECTORISED void run_lone_step(const ops::Row& row) {
    const auto* from = static_cast<const Complex<Real>*>(call_.operands[0]) + row.offset(map_.steps[0].walk, first_);
    const Index offset = row.offset(map_.out, first_);
    const Index stride = map_.steps[0].walk.step[0];
    const int count = count_;
    ops::with_functor<Real>(map_.steps[1].op, {}, [&](auto functor) __attribute__((always_inline)) {
      const auto fill = [&](auto* to) __attribute__((always_inline)) {
        for_each_strided<1>(count, stride, [&](int lane, Index at) {
          ops::Element<Real> element{{from[at].re, from[at].im}, {}, {}, 0};
          functor(element);
          ops::put(to[lane], element.value);
        });
      };
      is_complex(map_.out.at.type) ? fill(static_cast<Complex<Real>*>(call_.out) + offset)
                                   : fill(static_cast<Real*>(call_.out) + offset);
    });
  }

  void run_step(int index, const ops::Row& row) {
    const PointStep& step = map_.steps[index];
    const Elements operand = elements_of(step.walk, call_.operands[index], row);
    if (step.op.kind == PointKind::take) return load(operand, values_);
    if (step.uses == PointStep::Uses::array) load(operand, others_);
    apply(index, operand.offset, operand.stride);
    if (step.uses == PointStep::Uses::output) store(others_, operand);
  }

  /// It visits only the lanes that the term reaches, which lie evenly in the strip and in the input.
  void add(const Term& term, const ops::Row& row) {
    const Index into = row.offset(map_.position, first_) - term.first;
    const bool along = map_.position.step[0] != 0;
    const Index j = ops::samples_before(std::max<Index>(into, 0), term.pace);
    const Index end = ops::clamped(ops::samples_before(into + (along ? count_ : 1), term.pace), 0, term.count);
    if (j >= end) return;
    Elements inputs = elements_of(map_.line, call_.in, row);
    inputs.offset += (term.from + j * term.step) * map_.stride;
    if (along) {
      inputs.count = static_cast<int>(end - j);
      inputs.stride = term.step * map_.stride;
    }
    if (std::exchange(is_blank_, false)) {
      if (inputs.count == count_ && term.real_weight == 1 && term.imaginary_weight == 0 && !term.conjugate)
        return load(inputs, values_);
      clear(values_);
    }
    load(inputs, others_);
    accumulate(term, inputs.count, along ? j * term.pace - into : 0, along ? term.pace : 1);
  }

  void clear(Lanes& numbers) const {
    std::fill_n(numbers.re.begin(), count_, 0);
    std::fill_n(numbers.im.begin(), IsReal ? 0 : count_, 0);
  }

  WEFT_VECTORISED static void load(const Elements& from, Lanes& to) {
    ops::with_elements(
        from.type, from.data, [&, stride = from.stride, count = from.count]<class Number>(const Number* data) {
          const Number* first = data + from.offset;
          const auto take = [&](int lane, Index at) { to.set(lane, ops::to_complex<Real>(first[at])); };
          prefetch<0>(first, from);
          // A DCT reads its samples backwards, and every other one.
          if constexpr (std::is_same_v<Number, Real> || (!IsReal && std::is_same_v<Number, Complex<Real>>)) {
            for_each_strided<1, -1, 2, -2>(count, stride, take);
          } else {
            for_each_strided<1>(count, stride, take);
          }
        });
  }

  WEFT_VECTORISED static void store(const Lanes& from, const Elements& to) {
    ops::with_results(to.type, to.data, [&](auto* data) {
      auto* first = data + to.offset;
      prefetch<1>(first, to);
      for_each_strided<1>(to.count, to.stride, [&](int lane, Index at) { ops::put(first[at], from.get(lane)); });
    });
  }

  /// Adds the term of `count` others to the values that lie `pace` apart from `first` on.
  WEFT_VECTORISED void accumulate(const Term& term, int count, Index first, Index pace) {
    const Complex<Real> weight{static_cast<Real>(term.real_weight), static_cast<Real>(term.imaginary_weight)};
    const Real sign = term.conjugate ? -1 : 1;
    for_each_strided<1>(count, pace, [&](int lane, Index at) {
      values_.set(first + at, values_.get(first + at) + ops::weighted(others_.get(lane), weight, sign));
    });
  }

  WEFT_VECTORISED void apply(int index, Index position, Index stride) {
    const PointOp op = map_.steps[index].op;
    const int count = count_;
    if (!IsReal && op.kind == PointKind::rotate) {
      // Looking up each lane's root would take longer than all the rest.
      const Complex<Real> shared = ops::rotation<Real>(op, call_.roots[index], position);
      const auto* turns = static_cast<const Complex<Real>*>(call_.lane_turns[index]);
      for (int lane = 0; lane < count; ++lane) values_.set(lane, values_.get(lane) * (shared * turns[lane]));
      return;
    }
    ops::with_functor<Real>(op, call_.roots[index], [&](auto functor) __attribute__((always_inline)) {
      for (int lane = 0; lane < count; ++lane) {
        ops::Element<Real> element{values_.get(lane), held_.get(lane), others_.get(lane), position + lane * stride};
        functor(element);
        values_.set(lane, element.value);
        held_.set(lane, element.held);
        others_.set(lane, element.other);
      }
    });
  }

  const ops::MapCall& call_;
  const Map& map_;
  int across_;
  Index width_;
  Index first_ = 0;  ///< the strip's first turn of the fastest loop
  int count_;
  bool is_lone_step_;
  bool holds_;
  bool is_blank_ = false;  ///< the values count as 0, but are not yet cleared
  Lanes values_;
  Lanes held_;
  Lanes others_;
};

template <class Real>
void run_in(const ops::MapCall& call) {
  call.map.is_real ? Strip<Real, true>(call).run_all() : Strip<Real, false>(call).run_all();
}

}  // namespace

void run(const ops::MapCall& call) {
  (call.map.precision == Precision::float32 ? run_in<float> : run_in<double>)(call);
}

}  // namespace weft::cpu
