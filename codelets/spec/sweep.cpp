#include "spec/sweep.hpp"

#include <cstdlib>

namespace weft {

Index line_count(const Sweep& sweep) {
  Index count = 1;
  for (int axis = 0; axis < sweep.batch_rank; ++axis) count *= sweep.batch[axis].extent;
  return count;
}

Index reach_of(const Sweep& sweep, Index samples, Index stride, Index LineOrigin::* side) {
  Index last = (samples - 1) * stride;
  for (int axis = 0; axis < sweep.batch_rank; ++axis)
    last += (sweep.batch[axis].extent - 1) * (sweep.batch[axis].step.*side);
  return last + 1;
}

Index samples_in(const Sweep& sweep) {
  if (sweep.is_mapped) return sweep.load.held;
  if (sweep.transform == Transform::real_inverse) return sweep.length / 2 + 1;
  return sweep.fold ? 2 * sweep.length : sweep.length;
}

Index samples_out(const Sweep& sweep) {
  if (sweep.is_mapped) return sweep.store.end;
  if (sweep.transform == Transform::real_forward) return sweep.length / 2 + 1;
  return sweep.unfold ? 2 * sweep.length : sweep.length;
}

DType frame_type_in(const Sweep& sweep) {
  const bool real = sweep.is_mapped || sweep.fold || sweep.transform == Transform::real_forward;
  return real ? real_type(sweep.precision) : complex_type(sweep.precision);
}

DType frame_type_out(const Sweep& sweep) {
  const bool real = sweep.is_mapped || sweep.unfold || sweep.transform == Transform::real_inverse;
  return real ? real_type(sweep.precision) : complex_type(sweep.precision);
}

bool is_plain(const Sweep& sweep) {
  for (int axis = 0; axis < sweep.batch_rank; ++axis) {
    if (sweep.batch[axis].step.read != 0 || sweep.batch[axis].step.write != 0) return false;
  }
  const bool only_transforms = sweep.transform != Transform::none && !has_filter(sweep) && !sweep.fold &&
                               !sweep.unfold && !sweep.check_finite &&
                               sweep.twiddle.exponent == Twiddle::Exponent::none &&
                               sweep.conjugate_loads_from == kNever && sweep.conjugate_stores_from == kNever;
  const bool loads_all = sweep.in.type == frame_type_in(sweep) && sweep.origin.read == 0 && sweep.load.first == 0 &&
                         std::min(sweep.load.held, sweep.load.end) >= samples_in(sweep);
  const bool stores_all = sweep.out.type == frame_type_out(sweep) && sweep.origin.write == 0 && sweep.store.skip == 0 &&
                          sweep.store.end == samples_out(sweep);
  return only_transforms && loads_all && stores_all;
}

bool is_fusable(const Sweep& sweep) {
  return sweep.transform != Transform::none && !is_real(sweep.transform) && sweep.out.type == frame_type_out(sweep) &&
         sweep.conjugate_stores_from == kNever &&
         (sweep.conjugate_loads_from == kNever || sweep.conjugate_loads_from == 0);
}

bool loads_columns(const Sweep& sweep) {
  const Index step = sweep.batch[0].step.in + sweep.batch[0].step.read * sweep.load.stride;
  return step != 0 && std::abs(step) < std::abs(sweep.load.stride * sweep.load.spacing);
}

bool stores_columns(const Sweep& sweep) {
  const Index step = sweep.batch[0].step.out + sweep.batch[0].step.write * sweep.store.stride;
  return step != 0 && std::abs(step) < std::abs(sweep.store.stride * sweep.store.spacing);
}

Sweep merge_batch(Sweep sweep) {
  int rank = 0;
  for (int axis = 0; axis < sweep.batch_rank; ++axis) {
    const BatchAxis next = sweep.batch[axis];
    if (rank > 0) {
      auto& [count, step] = sweep.batch[rank - 1];
      if (next.step == LineOrigin{step.in * count, step.out * count, step.filter * count, step.read * count,
                                  step.write * count, step.column * count, step.phase * count}) {
        count *= next.extent;
        continue;
      }
    }
    sweep.batch[rank++] = next;
  }
  std::fill(sweep.batch + rank, std::end(sweep.batch), BatchAxis{});
  sweep.batch_rank = std::max(rank, 1);
  return sweep;
}

}  // namespace weft
