#include "spec/direct_call.hpp"

#include "spec/box.hpp"
#include "spec/gathering.hpp"

namespace weft {
namespace {

/// How many steps from the start are plain sweeps that one transform of several axes would include: complex ones that
/// work in place on what the first left, and perhaps a real inverse one to end with.
std::size_t run_length(std::span<const Step> steps) {
  const auto* first = std::get_if<Sweep>(&steps.front());
  if (first == nullptr || !is_plain(*first) || first->length == 1) return 0;
  const Transform direction = first->transform == Transform::real_forward ? Transform::forward : first->transform;
  std::size_t count = 1;
  for (; count < std::min<std::size_t>(steps.size(), 3) && direction != Transform::real_inverse; ++count) {
    const auto* next = std::get_if<Sweep>(&steps[count]);
    if (next == nullptr || !is_plain(*next) || next->in != first->out || next->length == 1) break;
    if (next->transform == Transform::real_inverse && direction == Transform::inverse) return count + 1;
    if (next->transform != direction || next->out != first->out || next->load.stride != next->store.stride) break;
  }
  return count;
}

bool nests(const Sweep& sweep, const std::vector<IoAxis>& axes) {
  if (axes.back().in <= 0 || axes.back().out <= 0) return false;
  // cuFFT is many times slower on several axes unless the last is contiguous.
  if (axes.size() > 1 && (axes.back().in != 1 || axes.back().out != 1)) return false;
  if (is_real(sweep.transform) && axes.back().out != sweep.store.stride) return false;
  for (std::size_t inner = 1; inner < axes.size(); ++inner) {
    const IoAxis& slow = axes[inner - 1];
    const IoAxis& fast = axes[inner];
    const bool halved = is_real(sweep.transform) && inner + 1 == axes.size();
    if (slow.in % fast.in != 0 || slow.in < fast.in * (halved ? samples_in(sweep) : fast.extent) ||
        slow.out % fast.out != 0 || slow.out < fast.out * (halved ? samples_out(sweep) : fast.extent)) {
      return false;
    }
  }
  return true;
}

/// Moves the axes of the other sweeps out of the batch of `call.sweep`.
bool take_axes(std::span<const Step> others, DirectCall& call) {
  Sweep& sweep = call.sweep;
  const Index LineOrigin::* shared_side =
      sweep.transform == Transform::real_inverse ? &LineOrigin::in : &LineOrigin::out;
  call.axes = {{sweep.length, sweep.load.stride, sweep.store.stride}};
  for (const Step& step : others) {
    const auto& other = std::get<Sweep>(step);
    BatchAxis* end = sweep.batch + sweep.batch_rank;
    BatchAxis* axis = std::find_if(sweep.batch, end, [&](const BatchAxis& candidate) {
      return candidate.extent == other.length && candidate.step.*shared_side == other.store.stride;
    });
    if (axis == end) return false;
    call.axes.push_back({axis->extent, axis->step.in, axis->step.out});
    sweep.scale *= other.scale;
    std::copy(axis + 1, end, axis);
    --sweep.batch_rank;
  }
  std::ranges::sort(call.axes, std::greater(), &IoAxis::out);
  sweep = merge_batch(sweep);
  return nests(sweep, call.axes);
}

/// cuFFT takes one batch axis, which for columns must be the fastest. The others become loops.
bool take_batch(DirectCall& call) {
  const Sweep& sweep = call.sweep;
  const BatchAxis* chosen = sweep.batch;
  for (const BatchAxis* axis = sweep.batch; axis != sweep.batch + sweep.batch_rank; ++axis) {
    if (!stores_columns(sweep) && axis->extent > chosen->extent) chosen = axis;
  }
  if (chosen->extent > 1) call.batch = {chosen->extent, chosen->step.in, chosen->step.out};

  // The real side of every call must be aligned to the complex type.
  const Index alignment = width_of(complex_type(sweep.precision));
  Index starts = sweep.in.offset | sweep.out.offset;
  for (const BatchAxis* axis = sweep.batch; axis != sweep.batch + sweep.batch_rank; ++axis) {
    if (axis == chosen) continue;
    call.loops.extent.push_back(axis->extent);
    call.loops.from.push_back(axis->step.in * width_of(sweep.in.type));
    call.loops.to.push_back(axis->step.out * width_of(sweep.out.type));
    starts |= call.loops.from.back() | call.loops.to.back();
  }
  // Many small calls cost more than gathering the lines.
  Index bytes = call.batch.extent * alignment;
  for (const IoAxis& axis : call.axes) bytes *= axis.extent;
  return call.batch.in > 0 && call.batch.out > 0 && starts % alignment == 0 &&
         (call.loops.extent.product() <= 2 || bytes >= (2 << 20));
}

/// A copy to the elements that a plain sweep stores, from those that it loads or from themselves.
Copy elements_of(const Sweep& sweep, bool from_input) {
  Dims extent{samples_out(sweep)};
  Dims from{from_input ? sweep.load.stride : sweep.store.stride};
  Dims to{sweep.store.stride};
  for (int axis = 0; axis < sweep.batch_rank; ++axis) {
    extent.push_back(sweep.batch[axis].extent);
    from.push_back(from_input ? sweep.batch[axis].step.in : sweep.batch[axis].step.out);
    to.push_back(sweep.batch[axis].step.out);
  }
  return {from_input ? sweep.in : sweep.out, sweep.out, copy_shape(extent, from, to, sweep.out.type)};
}

bool gains_by_gathering(const Sweep& sweep) {
  if (loads_columns(sweep) || stores_columns(sweep)) return !cufft_suits_columns(sweep);
  // One trip then both spares the input and scales it.
  return sweep.transform == Transform::real_inverse && sweep.scale != 1 && gathering_of(sweep).out_distance > 0;
}

}  // namespace

std::optional<DirectCall> find_direct_call(std::span<const Step> steps) {
  for (std::size_t count = run_length(steps); count > 0; --count) {
    const auto& first = std::get<Sweep>(steps.front());
    if (count == 1 && gains_by_gathering(merge_batch(first))) break;
    const auto& last = std::get<Sweep>(steps[count - 1]);
    const bool to_real = last.transform == Transform::real_inverse;
    DirectCall call;
    call.sweeps = static_cast<int>(count);
    call.sweep = to_real ? last : first;
    call.result = elements_of(call.sweep, false);
    if (to_real && count > 1 && first.in != first.out) call.copy_first = elements_of(first, true);
    if (take_axes(steps.subspan(to_real ? 0 : 1, count - 1), call) && take_batch(call)) return call;
  }
  return std::nullopt;
}

}  // namespace weft
