#include "cpu/blends.hpp"

#include "ops/pointwise.hpp"

namespace weft::cpu {
namespace {

using Number = Complex<double>;

class BlendBuilder {
 public:
  BlendBuilder(const LineMap& map, Index results) : map_(map), sources_(results), weights_(results), used_(results) {
    for (const PointOp& op : map.ops)
      root_tables_.push_back(op.modulus > 0 ? ops::Roots::make_table(op.modulus) : std::vector<Number>{});
  }

  /// Calls `visit(position, source, image)` for each input of each output. `image(unit)` is what the output gains from
  /// an input of that value.
  template <class Visit>
  void for_each_link(Visit visit) const {
    for (const Term& term : map_.terms) {
      for (Index j = 0; j < term.count; ++j) {
        const Index position = term.first + j * term.pace;
        visit(position, term.from + j * term.step, [&](Number unit) { return image(term, position, unit); });
      }
    }
  }

  void add(Index result, Index source, double weight) {
    if (weight == 0) return;
    const int slot = used_.at(result)++;
    sources_[result].at(slot) = static_cast<int>(source);
    (slot == 0 ? weights_[result].re : weights_[result].im) = weight;
  }

  Blends finish(Precision precision) {
    return {std::move(sources_), ops::tabulate(std::ssize(weights_), precision, [&](Index i) { return weights_[i]; })};
  }

 private:
  [[nodiscard]] Number image(const Term& term, Index position, Number unit) const {
    ops::Element<double> element{
        (term.conjugate ? conj(unit) : unit) * Number{term.real_weight, term.imaginary_weight}, {}, {}, position};
    for (std::size_t index = 0; index < map_.ops.size(); ++index) {
      const PointOp& op = map_.ops[index];
      ops::with_functor<double>(op, {root_tables_[index].data(), op.modulus}, [&](auto functor) { functor(element); });
    }
    return element.value;
  }

  const LineMap& map_;
  std::vector<std::vector<Number>> root_tables_;
  std::vector<std::array<int, 2>> sources_;
  std::vector<Number> weights_;
  std::vector<int> used_;
};

}  // namespace

Blends blends_before(const MappedSweep& step, const LaneTables& tables) {
  const Transform transform = step.sweep.transform;
  const bool in_pairs = transform == Transform::real_forward && tables.points != step.sweep.length;
  BlendBuilder builder(step.before,
                       2 * (transform == Transform::real_inverse ? step.sweep.length / 2 + 1 : tables.points));
  builder.for_each_link([&](Index position, Index source, auto image) {
    const Number weight = image({1, 0});
    builder.add(in_pairs ? position : 2 * position, source, weight.re);
    if (!in_pairs) builder.add(2 * position + 1, source, transform == Transform::real_inverse ? -weight.im : weight.im);
  });
  return builder.finish(step.sweep.precision);
}

Blends blends_after(const MappedSweep& step, const LaneTables& tables) {
  const double scale = step.sweep.scale;
  BlendBuilder builder(step.after, step.sweep.store.end);
  builder.for_each_link([&](Index position, Index source, auto image) {
    if (step.sweep.transform == Transform::real_inverse)
      return builder.add(position, tables.real_places[source], image({scale, 0}).re);
    builder.add(position, 2 * Index{tables.places[source]}, image({scale, 0}).re);
    builder.add(position, 2 * Index{tables.places[source]} + 1, image({0, scale}).re);
  });
  return builder.finish(step.sweep.precision);
}

}  // namespace weft::cpu
