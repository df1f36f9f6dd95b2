#include "plan/iterated.hpp"

#include <limits>

#include "plan/recipes.hpp"
#include "plan/regions.hpp"

namespace weft::plan {
namespace {

/// Gives homes to the arrays of a loop, cut as the convolution that reads them is best shared out.
class Homes {
 public:
  Homes(Recipe& recipe, const Machine& machine, const Team& team, const Phase& convolution, const Field& out,
        LoopHomes where)
      : recipe_(recipe),
        order_(convolution.in.order()),
        shape_(out.shape),
        leader_(team.front().device),
        disk_(machine.disk),
        where_(where) {
    Pass pass(convolution.stages, Precision::float32, convolution.in.shape);
    shares_ = share_out(pass, order_, team, &convolution.in, &out);
  }

  /// `rank` says how much it gains from being resident: 0 the most.
  Field make(DType type, int rank) {
    Field field{shape_, type};
    for (const Share& share : shares_of(rank)) {
      field.fragments.push_back(allocate(share.device, share.region, type));
    }
    return field;
  }

  Field make_small(const Dims& shape, DType type) { return {shape, type, {allocate(leader_, whole(shape), type)}}; }

  /// Whether the user's array is as near to the team as one of `rank` would be.
  [[nodiscard]] bool serves(const Field& field, int rank) const {
    const auto nearness = [&](const auto& part) { return part.device == disk_ ? 0 : part.device == kHost ? 1 : 2; };
    return nearness(std::ranges::min(field.fragments, {}, nearness)) >=
           nearness(std::ranges::min(shares_of(rank), {}, nearness));
  }

  /// `field`, or a copy that is made first.
  Field bring_near(const Field& field, Precision precision, int rank) {
    if (serves(field, rank)) return field;
    Field copy = make(real_type(precision), rank);
    recipe_.parts.push_back({{field, copy, {pointwise_stage(copy.type)}}});
    return copy;
  }

 private:
  [[nodiscard]] std::vector<Share> shares_of(int rank) const {
    return rank < where_.resident ? shares_ : std::vector{Share{where_.overflow, whole(shape_)}};
  }

  Fragment allocate(int device, const Box& box, DType type) {
    return recipe_.ledger.allocate(arena_buffer(device), box, packed_strides(box.extent, order_), type);
  }

  Recipe& recipe_;
  Dims order_;
  Dims shape_;
  int leader_;
  int disk_;
  LoopHomes where_;
  std::vector<Share> shares_;
};

double epsilon_of(Precision precision) {
  return precision == Precision::float32 ? std::numeric_limits<float>::epsilon()
                                         : std::numeric_limits<double>::epsilon();
}

/// Adds `field` to the phase's sides.
SideUse use(Phase& phase, const Field& field, SideUse::Access access = SideUse::Access::read) {
  phase.sides.push_back(field);
  return {static_cast<int>(phase.sides.size()) - 1, field.shape, access};
}

Phase mean_phase(const Field& data, const Field& mean) {
  Phase phase{data, mean, {pointwise_stage(mean.type, {{{PointKind::at_least_zero}}})}};
  phase.stages.append_range(reduction_stages(Statistic::sum, data.shape, all_axes(data.shape.size())));
  phase.stages.push_back(
      pointwise_stage(mean.type, {{{PointKind::scale, 1 / static_cast<double>(data.shape.product())}}}));
  return phase;
}

/// The moments of the image under each position of a template.
Phase window_phase(const Field& image, const Field& moments, const std::vector<WindowedAxis>& axes) {
  Phase phase{image, moments};
  double weight = 1;
  for (const auto& [axis, window] : axes) {
    phase.stages.push_back(reduction_stage(
        axis, {Statistic::moments, window.inputs, window.taps, true, window.taps - 1 - window.offset, weight}));
    weight *= static_cast<double>(window.taps);
  }
  return phase;
}

}  // namespace

Recipe deconvolution_recipe(const DeconvolutionProblem& problem, const Machine& machine, const Team& team,
                            std::span<const Index> lengths, LoopHomes where) {
  const Precision precision = precision_of(problem.out.type);
  const DType real = real_type(precision);
  Recipe recipe{{}, Ledger(machine), "", {problem.iterations}};
  RecipePart blur{{problem.in}, {}, true};
  RecipePart correct{{problem.in}, {}, true};
  Convolving mirrored{problem.psf, problem.axes, false, true};
  recipe.summary = append_convolution(blur, mirrored, precision, lengths);
  for (auto& [axis, window] : mirrored.axes) {
    mirrored.kernel = reversed(mirrored.kernel, axis);
    window.offset = window.taps - 1 - window.offset;
  }
  append_convolution(correct, mirrored, precision, lengths);
  for (RecipePart* part : {&blur, &correct})
    part->setups.front().phases.front().stages.back().scale *= problem.psf_scale;

  Homes homes(recipe, machine, team, blur.phase, problem.out, where);
  const Field data = homes.bring_near(problem.in, precision, 2);
  const bool in_output = problem.aliasing == Aliasing::none && homes.serves(problem.out, 0);
  const Field estimate = in_output ? problem.out : homes.make(real, 0);
  const Field ratio = homes.make(real, 1);
  const Field mean = homes.make_small(Dims::filled(data.shape.size(), 1), real);
  recipe.parts.push_back({mean_phase(data, mean)});
  Stage flat = pointwise_stage(real);
  std::get<Mapping>(flat.work).shape = data.shape;
  recipe.parts.push_back({{mean, estimate, {flat}}});

  // A blurred estimate this far below the mean is the transforms' rounding.
  const double vanishing = epsilon_of(precision);
  blur.phase.in = correct.phase.out = estimate;
  blur.phase.out = correct.phase.in = ratio;
  blur.phase.stages.push_back(
      pointwise_stage(real, {{{PointKind::hold_sum}, 0}, {{PointKind::likelihood_ratio, vanishing}, 1}},
                      {use(blur.phase, mean), use(blur.phase, data)}));
  correct.phase.stages.push_back(
      pointwise_stage(real, {{{PointKind::correct}, 0}}, {use(correct.phase, estimate, SideUse::Access::read_output)}));
  recipe.parts.push_back(blur);
  recipe.parts.push_back(correct);
  if (!in_output) recipe.parts.push_back({{estimate, problem.out, {pointwise_stage(real)}}});
  return recipe;
}

Recipe match_recipe(const MatchProblem& problem, const Machine& machine, const Team& team,
                    std::span<const Index> lengths, Index batch, LoopHomes where) {
  // In single precision an offset in the image would swamp the little that varies in a window.
  const Precision precision = problem.normalize ? Precision::float64 : precision_of(problem.out.type);
  const Fragment& bank = problem.templates.fragments.front();
  const Index count = problem.templates.shape[0];
  Recipe recipe{{}, Ledger(machine), "", {count, batch, bank.at.buffer, bank.strides[0] * width_of(bank.at.type)}};
  const Field templates = cropped(problem.templates, whole(with_extent(problem.templates.shape, 0, batch)));
  RecipePart part{{.in = problem.in, .precision = precision}, {}, true};
  Phase& phase = part.phase;
  recipe.summary = append_convolution(part, {templates, problem.axes, false, true}, precision, lengths, true) + ", " +
                   std::to_string(batch) + " templates at a time";
  // Equal scores come out of the transforms with unequal rounding.
  const double tie = 8 * epsilon_of(precision_of(problem.out.type));
  Stage summarise = reduction_stage(
      0, {.statistic = Statistic::moments_and_maximum, .inputs = batch, .run = batch, .accumulates = true, .tie = tie});
  phase.stages.push_back(summarise);

  Homes homes(recipe, machine, team, phase, problem.out, where);
  phase.stages.pop_back();
  phase.out = homes.make(DType::complex128, 0);
  const Field maxima = homes.make(DType::complex128, 0);
  if (recipe.rounds.count() > 1 || problem.normalize) phase.in = homes.bring_near(problem.in, precision, 2);
  if (problem.normalize) {
    const Field windows = homes.make(DType::complex128, 1);
    recipe.parts.push_back({window_phase(phase.in, windows, problem.axes)});
    phase.stages.push_back(pointwise_stage(DType::float64, {{{PointKind::pearson}, 0}}, {use(phase, windows)}));

    const Dims axes = all_axes(templates.shape.size());
    const Field moments = homes.make_small(with_extent(Dims::filled(axes.size(), 1), 0, batch), DType::complex128);
    recipe.parts.push_back({{templates, moments,
                             reduction_stages(Statistic::moments, templates.shape, Dims(axes.begin() + 1, axes.end()))},
                            {},
                            true});
    Phase& spectra = part.setups.front().phases.front();
    spectra.stages.insert(spectra.stages.begin(),
                          pointwise_stage(DType::float64, {{{PointKind::standardize}, 0}}, {use(spectra, moments)}));
  }
  summarise.sides = {use(phase, maxima, SideUse::Access::write), use(phase, phase.out, SideUse::Access::read_output),
                     use(phase, maxima, SideUse::Access::read_output)};
  phase.stages.push_back(summarise);
  recipe.parts.push_back(part);

  const auto unpack = [&](const Field& summaries, const std::optional<Field>& result, std::vector<MapOp> ops) {
    if (result) recipe.parts.push_back({{summaries, *result, {pointwise_stage(result->type, std::move(ops))}}});
  };
  unpack(maxima, problem.out, {});
  unpack(maxima, problem.best, {{{PointKind::imaginary_part}}});
  unpack(phase.out, problem.mean, {});
  unpack(phase.out, problem.variance,
         {{{PointKind::imaginary_part}}, {{PointKind::scale, 1 / static_cast<double>(count)}}});
  return recipe;
}

}  // namespace weft::plan
