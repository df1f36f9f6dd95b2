#include "cuda/line_kernels.hpp"
#include "cuda/routines.hpp"
#include "spec/box.hpp"

namespace weft::cuda {
namespace {

Transform plan_kind(Transform transform) {
  return transform == Transform::inverse || transform == Transform::convolve ? Transform::forward : transform;
}

CufftSide side_of(const DirectCall& call, Index IoAxis::* stride, Index fastest_samples) {
  CufftSide side{{call.axes.size() == 1 ? fastest_samples : call.axes[0].extent}, call.axes.back().*stride, 0};
  for (std::size_t axis = 1; axis < call.axes.size(); ++axis) {
    side.embed.push_back(call.axes[axis - 1].*stride / call.axes[axis].*stride);
  }
  side.distance = call.batch.extent > 1 ? call.batch.*stride : side.embed[0] * call.axes[0].*stride;
  return side;
}

}  // namespace

Routine direct_routine(const DirectCall& call, Resources& resources) {
  CufftProblem problem{plan_kind(call.sweep.transform),
                       call.sweep.precision,
                       {},
                       side_of(call, &IoAxis::in, samples_in(call.sweep)),
                       side_of(call, &IoAxis::out, samples_out(call.sweep)),
                       call.batch.extent};
  for (const IoAxis& axis : call.axes) problem.lengths.push_back(axis.extent);
  const CufftPlan& plan = resources.plan(problem);
  resources.need_work(plan.work_bytes());
  return [&plan, call](const Bindings& bindings) {
    const Sweep& sweep = call.sweep;
    if (call.copy_first) copy(*call.copy_first, bindings);
    if (sweep.transform == Transform::real_inverse) make_hermitian(call, bindings);
    for_each_offset(call.loops, call.loops.extent.size(), [&](Index in, Index out) {
      plan.run(sweep.transform, bindings.address(sweep.in) + in, bindings.address(sweep.out) + out, bindings.work,
               bindings.stream);
    });
    if (sweep.scale != 1) scale(call.result, sweep.scale, bindings);
  };
}

Routine gathered_routine(const Sweep& sweep, Resources& resources) {
  const Index lines = line_count(sweep);
  const bool from_real = sweep.transform == Transform::real_forward;
  const bool to_real = sweep.transform == Transform::real_inverse;
  LineChunk chunk;
  chunk.pitch = from_real || to_real ? sweep.length / 2 + 1 : sweep.length;
  const Index line_bytes = chunk.pitch * width_of(complex_type(sweep.precision));
  chunk.count = ceil_div(lines, ceil_div(lines, std::max<Index>(kGatheredBytes / line_bytes, 1)));
  chunk.interleaved = chunk.count >= 8 && (loads_columns(sweep) || stores_columns(sweep));
  const Index frame_bytes = round_up(chunk.count * line_bytes, 256);

  // A transform of one point changes nothing, but a real one still changes the frames' type.
  const bool changes_type = (from_real || to_real) && sweep.length > 1;
  if (sweep.length == 1) chunk.interleaved = false;
  const Index frames_bytes = changes_type ? 2 * frame_bytes : frame_bytes;
  const CufftPlan* plan = nullptr;
  if (sweep.transform != Transform::none && sweep.length > 1) {
    const auto side = [&](bool real) {
      const Index pitch = real ? 2 * chunk.pitch : chunk.pitch;
      return chunk.interleaved ? CufftSide{{pitch}, chunk.count, 1} : CufftSide{{pitch}, 1, pitch};
    };
    plan = &resources.plan(
        {plan_kind(sweep.transform), sweep.precision, {sweep.length}, side(from_real), side(to_real), chunk.count});
  }
  resources.need_work(frames_bytes + (plan == nullptr ? 0 : plan->work_bytes()));

  SweepTables tables;
  if (sweep.fold || sweep.unfold) tables.twist = resources.roots(ops::twist_modulus(sweep.length));
  if (sweep.twiddle.exponent != Twiddle::Exponent::none) tables.twiddles = resources.roots(sweep.twiddle.modulus);

  Sweep loading = sweep;
  if (from_real && !changes_type) loading.transform = Transform::forward;
  return [=](const Bindings& bindings) {
    std::byte* frames = bindings.work;
    std::byte* results = changes_type ? frames + frame_bytes : frames;
    const auto transform = [&](Transform direction) {
      if (plan != nullptr) plan->run(direction, frames, results, frames + frames_bytes, bindings.stream);
    };
    for (LineChunk part = chunk; part.first < lines; part.first += part.count) {
      gather(loading, part, tables, frames, bindings);
      if (sweep.transform == Transform::convolve) {
        transform(Transform::forward);
        multiply(sweep, part, frames, bindings);
        transform(Transform::inverse);
      } else {
        if (sweep.filters_loads) multiply(sweep, part, frames, bindings);
        transform(sweep.transform);
      }
      scatter(sweep, part, tables, results, bindings);
    }
  };
}

}  // namespace weft::cuda
