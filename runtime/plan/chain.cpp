#include "plan/chain.hpp"

#include "plan/long_axis.hpp"
#include "plan/recipes.hpp"

namespace weft::plan {
namespace {

class ChainRecipe {
 public:
  ChainRecipe(const ChainProblem& problem, const Machine& machine, Index long_from, int device)
      : problem_(problem),
        machine_(machine),
        long_from_(long_from),
        recipe_{{}, problem.ledger.value_or(Ledger(machine)), "whole lines"},
        long_axis_(recipe_, machine, device) {
    start_part(problem.in);
  }

  Recipe build(std::span<const Index> frames) {
    for (const auto& link : problem_.links) {
      if (const auto* job = std::get_if<Convolving>(&link)) {
        const std::string summary = append_convolution(part_, *job, problem_.precision, frames.first(job->axes.size()));
        recipe_.summary = recipe_.summary == "whole lines" ? summary : recipe_.summary + ", " + summary;
        frames = frames.subspan(job->axes.size());
      } else if (const auto& stage = std::get<Stage>(link); stage.is_sweep() && stage.length >= long_from_) {
        add_long(stage, &link == &problem_.links.back());
      } else {
        part_.phase.stages.push_back(stage);
        fuse_filter();
      }
    }
    if (recipe_.parts.empty()) {
      part_.phase.aliasing = problem_.aliasing;
      part_.phase.overlaps_messages = problem_.overlaps_messages;
      part_.phase.may_overwrite_input = problem_.aliasing == Aliasing::same_lines;
    }
    if (!part_.phase.stages.empty()) end_part(problem_.out);
    return recipe_;
  }

 private:
  void start_part(const Field& in) {
    part_ = {{.in = in, .precision = problem_.precision}};
    for (const ChainSide& side : problem_.sides) part_.phase.sides.push_back(side.field);
  }

  void end_part(const Field& out) {
    part_.phase.out = out;
    for (const Stage& stage : part_.phase.stages) {
      for (const SideUse& use : stage.sides) {
        if (!is_constant(use)) continue;
        const Field& given = problem_.sides[use.side].field;
        const DType kept = is_complex(given.type) ? complex_type(problem_.precision) : real_type(problem_.precision);
        part_.phase.sides[use.side] = {given.shape, kept};
        part_.setups.push_back({use.side, {{given, {}, {pointwise_stage(kept)}}}});
      }
    }
    recipe_.parts.push_back(part_);
  }

  [[nodiscard]] bool is_constant(const SideUse& use) const {
    return use.side < std::ssize(problem_.sides) && problem_.sides[use.side].is_constant;
  }

  /// Of what the part's first `count` stages leave.
  [[nodiscard]] Dims shape_after(std::size_t count) const {
    Dims shape = part_.phase.in.shape;
    for (const Stage& stage : std::span(part_.phase.stages).first(count)) shape = stage.output_shape(shape);
    return shape;
  }

  void add_long(const Stage& stage, bool is_last) {
    std::vector<Stage>& stages = part_.phase.stages;
    const auto type = [&] {
      return stages.empty() ? part_.phase.in.type : stages.back().output_type(problem_.precision);
    };
    const Index samples = stage.transform == Transform::real_inverse ? stage.length / 2 + 1 : stage.length;
    if (const Index held = shape_after(stages.size())[stage.axis]; held != samples) {
      const DType padded = is_complex(type()) ? complex_type(problem_.precision) : real_type(problem_.precision);
      stages.push_back(gathering_stage(stage.axis, samples, {{0, std::min(held, samples)}}, padded));
    }
    Field in = part_.phase.in;
    if (!stages.empty()) {
      in = long_axis_.temporary(problem_.in, shape_after(stages.size()), type());
      end_part(in);
    }
    const Field out = is_last ? problem_.out
                              : long_axis_.temporary(problem_.in, stage.output_shape(in.shape),
                                                     stage.output_type(problem_.precision));
    long_axis_.transform(in, out, stage, is_last && recipe_.parts.empty() && problem_.aliasing != Aliasing::none);
    start_part(out);
  }

  /// The shape of the factor by which a pointwise stage multiplies, if that is known when planning.
  [[nodiscard]] std::optional<Dims> constant_factor(const Stage& stage, const Dims& shape) const {
    constexpr std::array kLinear{PointKind::scale,    PointKind::multiply,         PointKind::multiply_conjugate,
                                 PointKind::hold_sum, PointKind::multiply_by_held, PointKind::divide_by_held,
                                 PointKind::rotate,   PointKind::differentiate};
    if (!std::ranges::all_of(stage.sides, [&](const SideUse& use) { return is_constant(use); })) return std::nullopt;
    Dims factor = stage.output_shape(Dims::filled(shape.size(), 1));
    for (const MapOp& step : stage.mapping()->ops) {
      if (!std::ranges::contains(kLinear, step.op.kind)) return std::nullopt;
      if (step.axis >= 0) factor[step.axis] = shape[step.axis];
    }
    // One as large as the data would cost the memory that vectors are meant to save.
    const bool is_small =
        factor.product() == *std::ranges::max_element(factor) || factor.product() <= shape.product() / 16;
    return is_small ? std::optional(factor) : std::nullopt;
  }

  /// Makes one sweep of the last three stages, if they are a transform, a multiplication and the inverse.
  void fuse_filter() {
    std::vector<Stage>& stages = part_.phase.stages;
    if (stages.size() < 3) return;
    Stage& forward = stages[stages.size() - 3];
    const Stage& product = stages[stages.size() - 2];
    const Stage& inverse = stages.back();
    if (forward.transform != Transform::forward || inverse.transform != Transform::inverse ||
        forward.axis != inverse.axis || forward.length != inverse.length || forward.window ||
        product.mapping() == nullptr || product.axis != kNoAxis) {
      return;
    }
    const DType type = complex_type(problem_.precision);
    const std::vector<MapOp>& ops = product.mapping()->ops;
    if (const std::optional<Dims> shape = constant_factor(product, shape_after(stages.size() - 1))) {
      Phase setup{
          ones(Dims::filled(shape->size(), 1), machine_), {}, {product}, Aliasing::none, false, part_.phase.sides};
      std::get<Mapping>(setup.stages.front().work).shape = *shape;
      forward.sides = {{static_cast<int>(part_.phase.sides.size()), *shape}};
      part_.setups.push_back({forward.sides.front().side, {setup}});
      part_.phase.sides.push_back({*shape, type});
    } else if (ops.size() == 1 && ops.front().op.kind == PointKind::multiply &&
               part_.phase.sides[product.sides.front().side].type == type) {
      forward.sides = product.sides;
    } else {
      return;
    }
    forward.transform = Transform::convolve;
    forward.scale *= inverse.scale;
    stages.resize(stages.size() - 2);
  }

  const ChainProblem& problem_;
  const Machine& machine_;
  Index long_from_;
  Recipe recipe_;
  LongAxis long_axis_;
  RecipePart part_;
};

}  // namespace

Recipe chain_recipe(const ChainProblem& problem, const Machine& machine, std::span<const Index> frames, Index long_from,
                    int device) {
  return ChainRecipe(problem, machine, long_from, device).build(frames);
}

}  // namespace weft::plan
