#include "plan/groupings.hpp"

#include <algorithm>
#include <set>

namespace weft::plan {
namespace {

/// The indices of the stages that start a pass, after the first.
using Breaks = std::set<std::ptrdiff_t>;

Grouping group(const std::vector<Stage>& stages, const Breaks& breaks) {
  Grouping grouping(1);
  for (std::ptrdiff_t index = 0; index < std::ssize(stages); ++index) {
    if (index > 0 && breaks.contains(index)) grouping.emplace_back();
    grouping.back().push_back(stages[index]);
  }
  return grouping;
}

/// Whether the stages are one transform of several axes, of which at most the first or the last is real.
bool is_one_transform(const std::vector<Stage>& stages) {
  std::set<int> axes;
  for (const Stage& stage : stages) {
    const bool is_plain =
        stage.is_sweep() && !stage.window && stage.sides.empty() && stage.twiddle.exponent == Twiddle::Exponent::none;
    const bool is_at_its_end =
        &stage == (stage.transform == Transform::real_forward ? &stages.front() : &stages.back());
    if (!is_plain || !axes.insert(stage.axis).second || (is_real(stage.transform) && !is_at_its_end)) return false;
  }
  return stages.size() == 1 || !is_real(stages.front().transform) || !is_real(stages.back().transform);
}

/// All axes but one, and that one; or each in a pass of its own.
std::vector<Grouping> transform_groupings(const std::vector<Stage>& stages) {
  const std::ptrdiff_t count = std::ssize(stages);
  const bool backwards = stages.back().transform == Transform::real_inverse;
  std::vector<Grouping> all{{stages}};
  Breaks each;
  for (std::ptrdiff_t alone = count - 1; count > 1 && alone >= 0; --alone) {
    each.insert(alone);
    if (!commutes(stages[alone])) continue;
    std::vector<Stage> order = stages;
    order.erase(order.begin() + alone);
    order.insert(backwards ? order.begin() : order.end(), stages[alone]);
    all.push_back(group(order, {backwards ? 1 : count - 1}));
  }
  if (count > 2) all.push_back(group(stages, each));
  return all;
}

/// Breaks where `parts(before, stage)` says so of a stage and the last one that had an axis, or a user's code. A
/// tiled window is closed in the pass that opens it.
template <class Parts>
Breaks find_breaks(const std::vector<Stage>& stages, Parts parts) {
  Breaks breaks;
  const Stage* before = nullptr;
  int tiled_axes = 0;
  for (const Stage& stage : stages) {
    const bool is_pointwise = stage.axis == kNoAxis && stage.user() == nullptr;
    const bool wants =
        stage.starts_pass || (!is_pointwise && parts(before == nullptr ? stages.front() : *before, stage));
    if (wants && tiled_axes == 0 && &stage != stages.data()) breaks.insert(&stage - stages.data());
    if (stage.is_tiled()) tiled_axes += static_cast<int>(stage.opens()) - static_cast<int>(stage.closes());
    if (!is_pointwise) before = &stage;
  }
  return breaks;
}

}  // namespace

bool commutes(const Stage& stage) {
  return (stage.transform == Transform::forward || stage.transform == Transform::inverse) && !stage.fold &&
         stage.conjugate_loads_from == kNever && stage.conjugate_stores_from == kNever;
}

std::vector<Grouping> groupings(const std::vector<Stage>& stages) {
  if (is_one_transform(stages)) return transform_groupings(stages);
  // What follows the first stage of a reduction would keep it from being cut.
  const auto first_reduction =
      std::ranges::find_if(stages, [](const Stage& stage) { return stage.reduction() != nullptr; });
  const auto has_summarised = [&](const Stage& before) {
    return first_reduction != stages.end() && &before == &*first_reduction;
  };
  std::vector<Breaks> found{find_breaks(stages, [](const Stage&, const Stage&) { return false; })};
  const auto add = [&](auto parts) {
    const Breaks breaks = find_breaks(stages, [&](const Stage& before, const Stage& stage) {
      return has_summarised(before) || parts(before, stage);
    });
    if (!std::ranges::contains(found, breaks)) found.push_back(breaks);
  };
  add([](const Stage&, const Stage&) { return false; });
  // The stages of one axis apart from the others, so that those can be cut along it.
  for (const Stage& apart : stages) {
    if (apart.axis == kNoAxis || apart.is_tiled()) continue;
    add([&](const Stage& before, const Stage& stage) {
      return (before.axis != kNoAxis || before.user() != nullptr) &&
             (before.axis == apart.axis) != (stage.axis == apart.axis);
    });
  }
  add([](const Stage& before, const Stage& stage) { return before.axis != stage.axis; });
  add([](const Stage&, const Stage&) { return true; });
  std::vector<Grouping> all;
  all.reserve(found.size());
  for (const Breaks& breaks : found) all.push_back(group(stages, breaks));
  return all;
}

}  // namespace weft::plan
