#include "plan/segments.hpp"

#include <cmath>

#include "plan/groupings.hpp"

namespace weft::plan {
namespace {

/// How many parts each axis is cut in.
Dims grid_for(const Dims& shape, const Dims& may_cut, Index ranks) {
  Dims best = Dims::filled(shape.size(), 1);
  auto least = static_cast<double>(shape.product());
  const auto offer = [&](const Dims& grid) {
    double largest = 1;
    for (int axis = 0; const Index parts : grid) largest *= static_cast<double>(ceil_div(shape[axis++], parts));
    if (largest < 0.93 * least) std::tie(best, least) = std::tie(grid, largest);
  };
  const Dims uncut = best;
  for (const Index axis : may_cut) offer(with_extent(uncut, static_cast<int>(axis), std::min(ranks, shape[axis])));
  if (best.product() == ranks) return best;
  // The squarest grids come first, since their exchanges have the fewest peers.
  for (auto rows = static_cast<Index>(std::sqrt(ranks)); rows > 1; --rows) {
    for (const Index first : may_cut) {
      for (const Index second : may_cut) {
        Dims grid = uncut;
        grid[first] = std::min(rows, shape[first]);
        grid[second] = std::min(ranks / grid[first], shape[second]);
        if (first != second) offer(grid);
      }
    }
  }
  return best;
}

std::optional<Box> box_in(const Dims& grid, const Dims& shape, Index rank) {
  if (rank >= grid.product()) return std::nullopt;
  Box box = whole(shape);
  for (int axis = shape.size() - 1; axis >= 0; rank /= grid[axis--]) {
    const Index part = rank % grid[axis];
    const Index larger = shape[axis] % grid[axis];
    box.start[axis] = part * (shape[axis] / grid[axis]) + std::min(part, larger);
    box.extent[axis] = shape[axis] / grid[axis] + (part < larger ? 1 : 0);
  }
  return box;
}

/// An axis that the region does not cut is read whole.
Box need_of(const Pass& pass, const Box& region) {
  Box need = pass.input_box(region);
  for (int axis = 0; axis < need.start.size(); ++axis) {
    if (region.extent[axis] < pass.out_shape[axis]) continue;
    need.start[axis] = 0;
    need.extent[axis] = pass.in_shape[axis];
  }
  return need;
}

/// What matters of a layout when deciding whether to work in it.
struct Cuts {
  Dims shape;
  Dims axes = {};
  Box largest;
  bool is_balanced = true;

  Cuts(const Layout& layout, const Dims& array_shape) : shape(array_shape) {
    for (const std::optional<Box>& box : layout) {
      for (int axis = 0; box && axis < shape.size(); ++axis) {
        if (box->extent[axis] < shape[axis] && !axes.contains(axis)) axes.push_back(axis);
      }
      if (box && (largest.extent.empty() || box->extent.product() > largest.extent.product())) largest = *box;
    }
    is_balanced = largest.extent.product() < 2 * ceil_div(shape.product(), std::ssize(layout));
  }

  [[nodiscard]] bool suit(const Pass& pass) const {
    return is_balanced && std::ranges::all_of(axes, [&](Index axis) {
             return pass.granule(static_cast<int>(axis)) > 0 && pass.out_shape[axis] == shape[axis];
           });
  }
};

class Segmenter {
 public:
  Segmenter(const ChainProblem& problem, const Machine& machine)
      : left_(problem.links),
        precision_(problem.precision),
        order_(problem.in.order()),
        shape_(problem.in.shape),
        held_(layout_of(problem.in, machine)),
        goal_(layout_of(problem.out, machine)),
        goal_cuts_(goal_, problem.out.shape) {}

  std::vector<Segment> run() {
    std::vector<Segment> segments;
    while (!left_.empty()) segments.push_back(next());
    return segments;
  }

 private:
  Segment next() {
    // An output that a reduction has made small says nothing of how the work would be shared.
    const Pass rest = pass_of(left_.size());
    if (goal_cuts_.suit(rest) && need_of(rest, goal_cuts_.largest).extent.product() < 2 * load_of(pass_of(1)))
      return take(left_.size(), goal_);
    // What cannot be done in the output's layout goes first, so that the rest may be.
    std::stable_partition(left_.begin(), left_.begin() + commuting_from(0), [&](const ChainLink& link) {
      return std::holds_alternative<Stage>(link) && goal_cuts_.axes.contains(std::get<Stage>(link).axis);
    });
    const Cuts cuts(held_, shape_);
    if (const std::size_t count = grow([&](const Pass& pass) { return cuts.suit(pass); }); count > 0) {
      const Dims shape = pass_of(count).out_shape;
      Layout regions = held_;
      for (std::optional<Box>& box : regions) {
        for (int axis = 0; box && axis < shape.size(); ++axis)
          box->extent[axis] = cuts.axes.contains(axis) ? box->extent[axis] : shape[axis];
      }
      return take(count, regions);
    }
    const Index least = load_of(pass_of(1));
    const std::size_t count = grow([&](const Pass& pass) {
      // What follows a reduction would need its axis whole, and so the samples would travel instead of the summaries.
      constexpr Index kFewSamples = 256;
      const bool has_reduced = std::any_of(pass.stages.begin(), pass.stages.end() - 1,
                                           [](const Stage& stage) { return stage.reduction() != nullptr; });
      return load_of(pass) <= least + least / 4 && (!has_reduced || least <= kFewSamples);
    });
    const Pass pass = pass_of(count);
    const Dims grid = grid_of(pass);
    Layout regions;
    for (Index rank = 0; rank < std::ssize(held_); ++rank) regions.push_back(box_in(grid, pass.out_shape, rank));
    return take(count, regions);
  }

  /// How many links from `first` on may run in any order; at least one.
  [[nodiscard]] std::ptrdiff_t commuting_from(std::size_t first) const {
    Dims axes;
    for (const ChainLink& link : std::span(left_).subspan(first)) {
      const auto* stage = std::get_if<Stage>(&link);
      if (stage == nullptr || !commutes(*stage) || axes.contains(stage->axis)) break;
      axes.push_back(stage->axis);
    }
    return std::max(axes.size(), 1);
  }

  /// The most links, brought to the front, whose pass `accepts`.
  template <class Accepts>
  std::size_t grow(Accepts accepts) {
    for (std::size_t count = 0; count < left_.size(); ++count) {
      const auto first = left_.begin() + static_cast<std::ptrdiff_t>(count);
      const std::ptrdiff_t choices = commuting_from(count);
      for (std::ptrdiff_t tried = 1; !accepts(pass_of(count + 1)); ++tried) {
        std::rotate(first, first + 1, first + choices);
        if (tried == choices) return count;
      }
    }
    return left_.size();
  }

  [[nodiscard]] Pass pass_of(std::size_t count) const {
    std::vector<Stage> stages;
    for (const ChainLink& link : std::span(left_).first(count))
      std::ranges::copy(outline_of(link), std::back_inserter(stages));
    return {stages, precision_, shape_};
  }

  [[nodiscard]] Dims grid_of(const Pass& pass) const {
    Dims may_cut;
    for (const Index axis : order_) {
      if (pass.granule(static_cast<int>(axis)) > 0) may_cut.push_back(axis);
    }
    return grid_for(pass.out_shape, may_cut, std::ssize(held_));
  }

  /// The elements that the first rank would read in an even layout.
  [[nodiscard]] Index load_of(const Pass& pass) const {
    return need_of(pass, *box_in(grid_of(pass), pass.out_shape, 0)).extent.product();
  }

  Segment take(std::size_t count, const Layout& regions) {
    const auto end = left_.begin() + static_cast<std::ptrdiff_t>(count);
    Segment segment{{left_.begin(), end}, pass_of(count), regions, {}};
    for (const std::optional<Box>& region : regions)
      segment.needs.push_back(region ? std::optional(need_of(segment.pass, *region)) : std::nullopt);
    left_.erase(left_.begin(), end);
    shape_ = segment.pass.out_shape;
    held_ = regions;
    return segment;
  }

  std::vector<ChainLink> left_;
  Precision precision_;
  Dims order_;
  Dims shape_;
  Layout held_;
  Layout goal_;
  Cuts goal_cuts_;
};

}  // namespace

Layout layout_of(const Field& field, const Machine& machine) {
  Layout layout(machine.ranks);
  for (const Fragment& fragment : field.fragments)
    layout[fragment.rank == kOwnRank ? machine.rank : fragment.rank] = fragment.box;
  return layout;
}

std::vector<Stage> outline_of(const ChainLink& link) {
  if (const auto* stage = std::get_if<Stage>(&link)) return {*stage};
  // In a frame that holds any range of outputs, a box reads its halo and no more.
  constexpr Index kEndlessFrame = Index{1} << 59;
  const auto& job = std::get<Convolving>(link);
  std::vector<Stage> stages;
  Dims bank = job.kernel.shape;
  for (const auto& [axis, window] : job.axes) {
    stages.emplace_back(plain_stage(axis, Transform::convolve, kEndlessFrame)).window = window;
    bank[axis] = 1;
  }
  stages.push_back(pointwise_stage(DType::complex128, {}, {{0, bank}}));
  return stages;
}

std::optional<Box> even_box(const Dims& shape, const Dims& may_cut, int rank, int ranks) {
  return box_in(grid_for(shape, may_cut, ranks), shape, rank);
}

std::vector<Segment> segments_of(const ChainProblem& problem, const Machine& machine) {
  return Segmenter(problem, machine).run();
}

}  // namespace weft::plan
