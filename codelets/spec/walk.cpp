#include "spec/walk.hpp"

#include <algorithm>
#include <utility>

#include "spec/box.hpp"

namespace weft {

Index row_count(const Loops& loops) { return Dims(loops.extent + 1, loops.extent + loops.rank).product(); }

Loops arrange_loops(const Dims& extent, std::span<Walk* const> walks) {
  const Dims order = memory_order(extent, Dims(walks.front()->step, walks.front()->step + extent.size()));
  Dims axes;
  Dims counts;
  for (int position = order.size() - 1; position >= 0; --position) {
    const Index axis = order[position];
    const auto continues = [&](const Walk* walk) {
      return walk->step[axis] == walk->step[axes.back()] * counts.back();
    };
    if (extent[axis] == 1 && !axes.empty()) continue;
    if (!axes.empty() && std::ranges::all_of(walks, continues)) {
      counts[counts.size() - 1] *= extent[axis];
    } else {
      axes.push_back(axis);
      counts.push_back(extent[axis]);
    }
  }
  if (counts[0] < 8) {
    const Index longest = std::ranges::max_element(counts) - counts.begin();
    std::swap(axes[0], axes[longest]);
    std::swap(counts[0], counts[longest]);
  }
  for (Walk* walk : walks) {
    const Walk by_axis = std::exchange(*walk, {walk->at, walk->origin});
    for (int loop = 0; loop < axes.size(); ++loop) walk->step[loop] = by_axis.step[axes[loop]];
  }
  Loops loops{axes.size()};
  std::ranges::copy(counts, std::begin(loops.extent));
  return loops;
}

}  // namespace weft
