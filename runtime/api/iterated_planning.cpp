// A runtime's plans for deconvolution and template matching.
#include <cmath>

#include "api/binder.hpp"
#include "api/copying.hpp"
#include "api/meanings.hpp"

namespace weft {
namespace {

using detail::reject;

void check_real(const Input& array, const std::string& role) {
  detail::check_layout(array, role);
  if (is_complex(array.type())) reject("the " + role + " must be real, not " + name_of(array.type()));
}

void check_result(const Output& array, const Dims& shape, const std::string& role, bool is_index = false) {
  check_real(array, role);
  detail::check_output_layout(array, is_index);
  if (array.shape != shape)
    reject("the " + role + "'s shape is " + to_string(array.shape) + ", but the input's is " + to_string(shape));
}

double sum_of(const Runtime& runtime, const Input& array) {
  double sum = 0;
  runtime.plan(Pipeline().sum(), array, View(&sum, {1})).run();
  return sum;
}

}  // namespace

Plan Runtime::plan_deconvolution(const Input& in, const Input& psf, const Output& out,
                                 const DeconvolutionOptions& options) const {
  state_->require_alone("deconvolution");
  check_real(in, "input");
  check_real(psf, "PSF");
  check_result(out, in.shape, "output");
  if (options.iterations < 1)
    reject("a deconvolution needs at least 1 iteration, not " + std::to_string(options.iterations));
  const ConvolutionOptions same{Mode::same, options.boundary, options.axes};
  const Input taps = detail::with_rank_of(psf, in.shape, options.axes);
  const Dims axes = detail::resolve_axes(options.axes, in.shape.size());
  for (int axis = 0; axis < in.shape.size(); ++axis) {
    if (taps.shape[axis] > 1 && !axes.contains(axis))
      reject("the PSF has more than one tap along axis " + std::to_string(axis) + ", which is not among the axes");
  }
  const Precision precision = precision_of(out.type());
  detail::Binder binder(*state_);
  plan::DeconvolutionProblem problem{binder.input(in, "input"),
                                     binder.constant(taps, "PSF"),
                                     binder.output(out, "output"),
                                     detail::windows_of(in.shape, taps.shape, same, false),
                                     1,
                                     options.iterations};
  if (detail::aliasing_of(in, out, -1) != plan::Aliasing::none) problem.aliasing = plan::Aliasing::overlapping;
  if (!state_->dry) {
    const double sum = sum_of(*this, psf);
    if (!std::isfinite(sum)) detail::name_non_finite(psf, "PSF", precision, *state_->context);
    if (!std::isnormal(sum) || sum < 0)
      reject("the PSF must have a positive sum, but its sum is " + std::to_string(sum));
    problem.psf_scale = 1 / sum;
  }
  return binder.make(problem, {precision, problem.aliasing});
}

Plan Runtime::plan_match(const Input& in, const ConstView& templates, const MatchOutputs& out,
                         const MatchOptions& options) const {
  state_->require_alone("matching");
  check_real(in, "input");
  check_real(templates, "bank of templates");
  if (templates.shape.size() != in.shape.size() + 1) {
    reject("the bank of templates has " + std::to_string(templates.shape.size()) + " dimensions, but needs " +
           std::to_string(in.shape.size() + 1) + ": one that counts them, and the input's");
  }
  detail::Binder binder(*state_);
  plan::MatchProblem problem{with_unit_axis(binder.input(in, "input"), 0),
                             binder.input(templates, "bank of templates")};
  const auto bind = [&](const Output& array, const std::string& role, bool is_index = false) {
    check_result(array, in.shape, role, is_index);
    return with_unit_axis(binder.output(array, role), 0);
  };
  problem.out = bind(out.score, "score");
  if (out.best) problem.best = bind(*out.best, "array of best indices", true);
  if (out.best && !detail::holds_index(out.best->type(), templates.shape[0] - 1))
    reject(std::string("there are too many templates to count in ") + name_of(out.best->type()));
  if (out.mean) problem.mean = bind(*out.mean, "mean");
  if (out.variance) problem.variance = bind(*out.variance, "variance");
  const Dims axes = all_axes(templates.shape.size());
  problem.axes =
      detail::windows_of(problem.in.shape, templates.shape, {.axes = Dims(axes.begin() + 1, axes.end())}, true);
  for (const auto& [axis, window] : problem.axes) problem.templates = reversed(problem.templates, axis);
  problem.normalize = options.normalize;
  // The results are written only when all else is done, so they may lie anywhere.
  return binder.make(
      problem, {options.normalize ? Precision::float64 : precision_of(out.score.type()), plan::Aliasing::overlapping});
}

}  // namespace weft
