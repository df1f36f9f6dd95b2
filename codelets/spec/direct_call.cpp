#include "spec/direct_call.hpp"

#include "spec/box.hpp"

namespace weft {
namespace {

/// Whether `next` transforms the result of `first` in place, in a way that one multi-axis transform includes.
bool continues(const Sweep& first, const Sweep& next) {
  const Transform direction = first.transform == Transform::real_forward ? Transform::forward : first.transform;
  return first.transform != Transform::real_inverse && is_plain(next) && next.transform == direction &&
         next.in == first.out && next.out == first.out && next.load.stride == next.store.stride;
}

bool nests(const Sweep& first, const std::vector<IoAxis>& axes) {
  const bool real = is_real(first.transform);
  if (axes.back().in <= 0 || axes.back().out <= 0 || (real && axes.back().out != first.store.stride)) return false;
  for (std::size_t inner = 1; inner < axes.size(); ++inner) {
    const IoAxis& slow = axes[inner - 1];
    const IoAxis& fast = axes[inner];
    const Index stored = real && inner + 1 == axes.size() ? samples_out(first) : fast.extent;
    if (slow.in % fast.in != 0 || slow.in < fast.in * fast.extent || slow.out % fast.out != 0 ||
        slow.out < fast.out * stored) {
      return false;
    }
  }
  return true;
}

std::optional<DirectCall> call_for(std::span<const Step> steps) {
  Sweep first = std::get<Sweep>(steps.front());
  DirectCall call;
  call.sweeps = static_cast<int>(steps.size());
  call.axes = {{first.length, first.load.stride, first.store.stride}};
  call.scale = first.scale;
  for (const Step& step : steps.subspan(1)) {
    const auto& next = std::get<Sweep>(step);
    BatchAxis* end = first.batch + first.batch_rank;
    BatchAxis* axis = std::find_if(first.batch, end, [&](const BatchAxis& candidate) {
      return candidate.extent == next.length && candidate.step.out == next.store.stride;
    });
    if (axis == end) return std::nullopt;
    call.axes.push_back({axis->extent, axis->step.in, axis->step.out});
    call.scale *= next.scale;
    std::copy(axis + 1, end, axis);
    --first.batch_rank;
  }
  std::sort(call.axes.begin(), call.axes.end(), [](const IoAxis& a, const IoAxis& b) { return a.out > b.out; });
  if (!nests(first, call.axes)) return std::nullopt;

  first = merge_batch(first);
  const BatchAxis* widest = std::max_element(first.batch, first.batch + first.batch_rank,
                                             [](const BatchAxis& a, const BatchAxis& b) { return a.extent < b.extent; });
  if (widest->extent > 1) call.batch = {widest->extent, widest->step.in, widest->step.out};
  if (call.batch.in <= 0 || call.batch.out <= 0) return std::nullopt;

  // The real side of every call must be aligned to the complex type.
  const Index alignment = width_of(complex_type(first.precision));
  Index starts = first.in.offset | first.out.offset;
  for (const BatchAxis* axis = first.batch; axis != first.batch + first.batch_rank; ++axis) {
    if (axis == widest) continue;
    call.loops.extent.push_back(axis->extent);
    call.loops.from.push_back(axis->step.in * width_of(first.in.type));
    call.loops.to.push_back(axis->step.out * width_of(first.out.type));
    starts |= call.loops.from.back() | call.loops.to.back();
  }
  // Many small calls cost more than gathering the lines.
  Index bytes = call.batch.extent * alignment;
  for (const IoAxis& axis : call.axes) bytes *= axis.extent;
  if (starts % alignment != 0 || (call.loops.extent.product() > 2 && bytes < (4 << 20))) return std::nullopt;
  return call;
}

}  // namespace

std::optional<DirectCall> find_direct_call(std::span<const Step> steps) {
  const auto* first = std::get_if<Sweep>(&steps.front());
  if (first == nullptr || !is_plain(*first) || first->length == 1) return std::nullopt;
  std::size_t count = 1;
  for (; count < std::min<std::size_t>(steps.size(), 3); ++count) {
    const auto* next = std::get_if<Sweep>(&steps[count]);
    if (next == nullptr || !continues(*first, *next)) break;
  }
  for (; count > 0; --count) {
    if (auto call = call_for(steps.first(count))) return call;
  }
  return std::nullopt;
}

}  // namespace weft
