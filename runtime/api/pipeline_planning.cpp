// A runtime's plans for pipelines.
#include "api/binder.hpp"
#include "api/chain_builder.hpp"
#include "api/collective.hpp"
#include "api/derivative.hpp"
#include "api/meanings.hpp"
#include "plan/local_chain.hpp"

namespace weft {
namespace detail {
namespace {

/// The output's field with the axes that the reductions left, if the caller gave it without them.
plan::Field with_reduced_axes(plan::Field out, const ChainBuilder& chain) {
  const Dims shape = chain.shape();
  if (out.shape == shape) return out;
  Dims kept;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!chain.reduced_axes.contains(axis) || shape[axis] > 1) kept.push_back(shape[axis]);
  }
  if (out.shape != (kept.empty() ? Dims{1} : kept)) check_result_shape(out.shape, shape);
  for (int axis = kept.empty() ? 1 : 0; axis < shape.size(); ++axis) {
    if (chain.reduced_axes.contains(axis) && shape[axis] == 1) out = with_unit_axis(out, axis);
  }
  return out;
}

bool works_in_place(const ChainBuilder& chain) {
  return std::ranges::all_of(chain.links, [](const auto& link) {
    const auto* stage = std::get_if<plan::Stage>(&link);
    return stage != nullptr && !stage->moves_samples();
  });
}

plan::Aliasing aliasing_of(const ChainBuilder& chain, const Input& in, const Output& out) {
  std::vector<Bound> arrays{{Bound::Kind::input, "", held_here(in)}, {Bound::Kind::output, "", held_here(out)}};
  for (const auto& [kind, array] : chain.sides) arrays.push_back({kind, "", array});
  const plan::Aliasing aliasing = aliasing_of(arrays, -1);
  return aliasing == plan::Aliasing::same_lines && !works_in_place(chain) ? plan::Aliasing::overlapping : aliasing;
}

void check_output(const ChainBuilder& chain, const Output& out) {
  check_output_layout(out, chain.is_index());
  if (chain.is_complex() && !is_complex(out.type()))
    reject(std::string("the result is complex, so the output cannot be ") + name_of(out.type()));
  if (chain.is_index() && !holds_index(out.type(), chain.summarised - 1)) {
    reject(std::string("an index up to ") + std::to_string(chain.summarised - 1) + " does not fit " +
           name_of(out.type()));
  }
}

/// Gives the problem the chain's stages and the arrays that they name.
void add_links(const ChainBuilder& chain, Binder& binder, plan::ChainProblem& problem) {
  const auto widened = [&](const plan::Field& field) {
    return chain.spare_axis() == plan::kNoAxis ? field : with_unit_axis(field, chain.spare_axis());
  };
  problem.in = widened(problem.in);
  problem.out = widened(problem.out);
  for (const auto& [kind, array] : chain.sides) {
    const char* role = kind == Bound::Kind::output ? "array of imaginary parts" : "pipeline's array";
    problem.sides.push_back({widened(binder.add(array, role, kind)), kind == Bound::Kind::constant});
  }
  for (const auto& link : chain.links) {
    if (const auto* stage = std::get_if<plan::Stage>(&link)) {
      problem.links.emplace_back(*stage);
      continue;
    }
    const auto& [kernel, windows, correlates, real] = std::get<ChainBuilder::Convolution>(link);
    problem.links.emplace_back(
        plan::Convolving{widened(binder.kernel(kernel, kernel, windows, correlates)), windows, correlates, real});
  }
}

Dims order_of(const Input& array) { return memory_order(array.shape, array.pieces.front().view.strides); }

/// The axis along which neighbouring reals of both arrays can be taken as complex numbers, or -1.
int paired_axis(const Input& in, const Output& out) {
  const int axis = static_cast<int>(order_of(in).back());
  const auto pairs_up = [&](const BasicPiece<const void>& piece) {
    const ConstView& view = piece.view;
    bool even = view.type == real_type(precision_of(out.type())) && view.strides[axis] == 1 &&
                misalignment(view) == 0 && view.shape[axis] % 2 == 0 && piece.start[axis] % 2 == 0;
    for (int other = 0; other < view.shape.size(); ++other)
      even = even && (other == axis || view.strides[other] % 2 == 0);
    return even;
  };
  return in.shape == out.shape && std::ranges::all_of(in.pieces, pairs_up) &&
                 std::ranges::all_of(Input(out).pieces, pairs_up)
             ? axis
             : -1;
}

plan::Field as_pairs(plan::Field field, int axis) {
  field.type = complex_type(precision_of(field.type));
  field.shape[axis] /= 2;
  for (plan::Fragment& fragment : field.fragments) {
    fragment.at.type = field.type;
    fragment.box.start[axis] /= 2;
    fragment.box.extent[axis] /= 2;
    for (int other = 0; other < field.shape.size(); ++other) fragment.strides[other] /= other == axis ? 1 : 2;
  }
  return field;
}

}  // namespace

Plan plan_pipeline(const RuntimeState& runtime, const Pipeline& pipeline, const Input& in, const Output& out,
                   Confinement confinement) {
  check_layout(in, "input");
  check_layout(out, "output");
  const Precision precision = precision_of(is_floating(out.type()) ? out.type() : in.type());
  ChainBuilder chain(pipeline, in.shape, in.type(), order_of(in), precision, runtime.has_ranks());
  check_output(chain, out);
  Binder binder(runtime);
  plan::ChainProblem problem{
      .in = binder.input(in, "input"), .precision = precision, .aliasing = aliasing_of(chain, in, out)};
  problem.out = with_reduced_axes(binder.output(out, "output"), chain);
  // Ranks may differ in how their arrays overlap, but not in their chains.
  chain.finish(out.type(), problem.aliasing == plan::Aliasing::overlapping && !runtime.has_ranks());
  add_links(chain, binder, problem);
  if (runtime.has_ranks()) check_for_ranks(problem, *runtime.context);
  confinement.cores = chain.runs_on_cores;
  confinement.gpus = chain.runs_on_gpus;
  return binder.make(problem,
                     {.precision = precision,
                      .aliasing = problem.aliasing,
                      .reads_pairs = true,
                      .fingerprint = plan::fingerprint(problem)},
                     confinement);
}

}  // namespace detail

Plan Runtime::plan(const Pipeline& pipeline, const Input& in, const Output& out) const {
  return state_->has_ranks() ? detail::plan_on_ranks(*state_, pipeline, in, out)
                             : detail::plan_pipeline(*state_, pipeline, in, out);
}

Plan Runtime::plan_derivative(const Input& in, const Output& out, const DerivativeOptions& options) const {
  if (state_->has_ranks()) return plan(Pipeline().derive(options), in, out);
  detail::check_layout(in, "input");
  detail::check_output_layout(out);
  // The derivative is linear and keeps real lines real, so two of them go through it as one complex line, in one sweep.
  const int paired = detail::paired_axis(in, out);
  if (paired < 0 || paired == detail::resolve_axes({options.axis}, in.shape.size()).back())
    return plan(Pipeline().derive(options), in, out);
  const Precision precision = precision_of(out.type());
  detail::Binder binder(*state_);
  plan::ChainProblem problem{.in = detail::as_pairs(binder.input(in, "input"), paired),
                             .out = detail::as_pairs(binder.output(out, "output"), paired),
                             .precision = precision,
                             .aliasing = detail::aliasing_of(in, out, -1)};
  detail::ChainBuilder chain(Pipeline(), problem.in.shape, problem.in.type, detail::order_of(in), precision);
  detail::append_derivative(chain, options, true);
  chain.finish(problem.out.type, problem.aliasing == plan::Aliasing::overlapping);
  detail::add_links(chain, binder, problem);
  return binder.make(problem, {precision, problem.aliasing, -1, true});
}

}  // namespace weft
