#include "cuda/copy_kernels.hpp"
#include "cuda/line_kernels.hpp"
#include "cuda/routines.hpp"
#include "spec/box.hpp"
#include "spec/gathering.hpp"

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

/// The rows of an array, `distance` apart, or else the frames.
CufftSide side_of(const Gathering& gathering, Index distance, bool is_real) {
  const Index pitch = distance > 0 ? distance : is_real ? gathering.real_pitch : gathering.pitch;
  return gathering.interleaved ? CufftSide{{pitch}, gathering.lines, 1} : CufftSide{{pitch}, 1, pitch};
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
    if (call.copy_first) copy_scaled(*call.copy_first, sweep.scale, bindings);
    if (sweep.transform == Transform::real_inverse) make_hermitian(call, bindings);
    for_each_offset(call.loops, call.loops.extent.size(), [&](Index in, Index out) {
      plan.run(sweep.transform, bindings.address(sweep.in) + in, bindings.address(sweep.out) + out, bindings.work,
               bindings.stream);
    });
    if (sweep.scale != 1 && !call.copy_first) copy_scaled(call.result, sweep.scale, bindings);
  };
}

Routine gathered_routine(const Sweep& sweep, Resources& resources) {
  const Gathering gathering = gathering_of(sweep);
  const Index lines = line_count(sweep);
  const Index frame_bytes = round_up(bytes_of({gathering.lines, gathering.pitch}, complex_type(sweep.precision)), 256);
  const bool reads_array = gathering.in_distance > 0;
  const bool writes_array = gathering.out_distance > 0;
  // A transform of one point changes nothing, but a real one still changes the frames' type.
  const bool changes_type = is_real(sweep.transform) && sweep.length > 1;
  const Index results_offset = changes_type && !reads_array && !writes_array ? frame_bytes : 0;
  const Index work_offset = results_offset + frame_bytes;
  resources.need_work(work_offset);

  const auto plan_for = [&](Index count) -> const CufftPlan* {
    if (sweep.transform == Transform::none || sweep.length == 1) return nullptr;
    const CufftPlan& plan =
        resources.plan({plan_kind(sweep.transform),
                        sweep.precision,
                        {sweep.length},
                        side_of(gathering, gathering.in_distance, sweep.transform == Transform::real_forward),
                        side_of(gathering, gathering.out_distance, sweep.transform == Transform::real_inverse),
                        count});
    resources.need_work(work_offset + plan.work_bytes());
    return &plan;
  };
  const CufftPlan* full_plan = plan_for(gathering.lines);
  // Only the frames have room for lines past the last.
  const CufftPlan* last_plan = reads_array || writes_array ? plan_for((lines - 1) % gathering.lines + 1) : full_plan;

  SweepTables tables;
  if (sweep.fold || sweep.unfold) tables.twist = resources.roots(ops::twist_modulus(sweep.length));
  if (sweep.twiddle.exponent != Twiddle::Exponent::none) tables.twiddles = resources.roots(sweep.twiddle.modulus);

  Sweep loading = sweep;
  if (sweep.transform == Transform::real_forward && !changes_type) loading.transform = Transform::forward;
  if (!writes_array) loading.scale = 1;
  return [=](const Bindings& bindings) {
    for (LineChunk chunk{0, gathering}; chunk.first < lines; chunk.first += gathering.lines) {
      const auto rows_of = [&](const Operand& array, Index distance) {
        return bindings.address(array) + chunk.first * distance * width_of(array.type);
      };
      std::byte* frames = reads_array ? rows_of(sweep.in, gathering.in_distance) : bindings.work;
      std::byte* results = writes_array ? rows_of(sweep.out, gathering.out_distance) : bindings.work + results_offset;
      const CufftPlan* plan = chunk.first + gathering.lines < lines ? full_plan : last_plan;
      const auto transform = [&](Transform direction) {
        if (plan != nullptr) plan->run(direction, frames, results, bindings.work + work_offset, bindings.stream);
      };
      if (!reads_array) gather(loading, chunk, tables, frames, bindings);
      if (sweep.transform == Transform::convolve) {
        transform(Transform::forward);
        multiply(sweep, chunk, frames, bindings);
        transform(Transform::inverse);
      } else {
        if (sweep.filters_loads) multiply(sweep, chunk, frames, bindings);
        transform(sweep.transform);
      }
      if (!writes_array) scatter(sweep, chunk, tables, results, bindings);
    }
  };
}

}  // namespace weft::cuda
