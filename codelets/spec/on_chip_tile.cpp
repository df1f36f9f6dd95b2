#include "spec/on_chip_tile.hpp"

#include <limits>

#include "spec/box.hpp"

namespace weft {
namespace {

const Sweep* sweep_at(std::span<const Step> steps, std::size_t index, Transform transform) {
  const Sweep* sweep = index < steps.size() ? std::get_if<Sweep>(&steps[index]) : nullptr;
  const bool suits = sweep != nullptr && sweep->transform == transform && sweep->length == kTileLength &&
                     is_fusable(*sweep) && !sweep->filters_loads && sweep->conjugate_loads_from == kNever &&
                     sweep->twiddle.exponent == Twiddle::Exponent::none;
  return suits ? sweep : nullptr;
}

/// The batch axis with this step on one side. No two have the same in an intermediate array.
const BatchAxis* axis_with(const Sweep& sweep, Index LineOrigin::* side, Index step) {
  const BatchAxis* end = sweep.batch + sweep.batch_rank;
  const BatchAxis* axis = std::find_if(sweep.batch, end, [&](const BatchAxis& one) { return one.step.*side == step; });
  return axis == end ? nullptr : axis;
}

BatchAxis tiles_of(const Sweep& sweep) {
  const BatchAxis* end = sweep.batch + sweep.batch_rank;
  const BatchAxis* axis = std::find_if(sweep.batch, end, [](const BatchAxis& one) { return one.step.read != 0; });
  return axis == end ? BatchAxis{} : *axis;
}

}  // namespace

Index tile_shared_bytes(Precision precision) {
  return bytes_of({kTileLength, kTilePitch + 1}, complex_type(precision));
}

std::optional<OnChipTiles> find_tiles(std::span<const Step> steps, Index shared_limit) {
  const Sweep* first = sweep_at(steps, 0, Transform::forward);
  const Sweep* middle = sweep_at(steps, 1, Transform::convolve);
  const Sweep* last = sweep_at(steps, 2, Transform::inverse);
  if (first == nullptr || middle == nullptr || last == nullptr || middle->in != first->out || last->in != middle->out ||
      last->out == first->in || first->load.stride != 1 || last->store.stride != 1 || first->fold != last->unfold ||
      first->store.stride != 1 || last->load.stride != 1 || tile_shared_bytes(first->precision) > shared_limit) {
    return std::nullopt;
  }
  const BatchAxis* rows_in = axis_with(*first, &LineOrigin::out, middle->load.stride);
  const BatchAxis* rows_out = axis_with(*last, &LineOrigin::in, middle->store.stride);
  const BatchAxis* bins = axis_with(*middle, &LineOrigin::filter, 1);
  if (rows_in == nullptr || rows_out == nullptr || bins == nullptr || bins->step.in != 1 ||
      rows_in->extent != middle->load.held || rows_out->extent != middle->store.end)
    return std::nullopt;

  OnChipTiles tiles{*first, *middle};
  Sweep& rows = tiles.rows;
  rows.out = last->out;
  rows.store = last->store;
  rows.unfold = last->unfold;
  rows.scale *= middle->scale * last->scale;
  rows.origin.write = last->origin.write;
  rows.batch[0] = {tiles_of(*first).extent, {.read = tiles_of(*first).step.read, .write = tiles_of(*last).step.write}};
  rows.batch_rank = 1;
  for (const BatchAxis& axis : std::span(first->batch, first->batch_rank)) {
    if (&axis == rows_in || axis.step.read != 0) continue;
    const BatchAxis* through = axis_with(*middle, &LineOrigin::in, axis.step.out);
    const BatchAxis* leaving = through == nullptr ? nullptr : axis_with(*last, &LineOrigin::in, through->step.out);
    if (leaving == nullptr) return std::nullopt;
    rows.batch[rows.batch_rank++] = {axis.extent,
                                     {.in = axis.step.in, .out = leaving->step.out, .filter = through->step.filter}};
  }
  tiles.columns.load.stride = rows_in->step.in;
  tiles.columns.store.stride = rows_out->step.out;
  tiles.columns.batch[0] = tiles_of(*middle);
  tiles.columns.batch_rank = 1;
  // A filter that broadcasts gives the later sweeps more lines than the first has.
  const Index count = line_count(rows) * line_count(tiles.columns);
  const bool complete = count * kTileLength == line_count(*middle) && count <= std::numeric_limits<int>::max();
  return complete ? std::optional(tiles) : std::nullopt;
}

}  // namespace weft
