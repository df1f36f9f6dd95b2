#include "spec/epilogue.hpp"

#include <algorithm>

namespace weft {
namespace {

Index stored_count(const Sweep& sweep) {
  Index count = sweep.store.end;
  for (const auto& [extent, step] : std::span(sweep.batch, sweep.batch_rank)) count *= step.write == 0 ? extent : 1;
  return count;
}

}  // namespace

std::optional<Epilogue> find_epilogue(std::span<const Step> steps) {
  const auto& sweep = std::get<Sweep>(steps.front());
  const Map* map = steps.size() < 2 ? nullptr : std::get_if<Map>(&steps[1]);
  if (!sweep.unfold || map == nullptr || map->term_count > 0 || map->step_count < 2 || map->step_count > 3 ||
      map->out.at == sweep.in || row_count(map->loops) * map->loops.extent[0] != stored_count(sweep)) {
    return std::nullopt;
  }
  const Walk& in = map->steps[0].walk;
  const PointStep& last = map->steps[map->step_count - 1];
  const auto moves_as = [&](const Walk& walk, const Walk& model) {
    return walk.at.type == sweep.out.type && std::ranges::equal(walk.step, model.step);
  };
  if (in.at != sweep.out || !is_epilogue(last.op.kind) || !moves_as(map->out, in) || !moves_as(last.walk, in))
    return std::nullopt;
  if (map->step_count == 2) return Epilogue{last.op, last.walk.at, std::nullopt, map->out.at};
  const PointStep& hold = map->steps[1];
  if (hold.op.kind != PointKind::hold_sum || !moves_as(hold.walk, Walk{})) return std::nullopt;
  return Epilogue{last.op, last.walk.at, hold.walk.at, map->out.at};
}

}  // namespace weft
