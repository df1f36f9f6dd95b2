#include "plan/search.hpp"

#include <set>
#include <utility>

#include "plan/chain.hpp"
#include "plan/iterated.hpp"
#include "plan/lengths.hpp"
#include "plan/recipes.hpp"
#include "spec/on_chip_tile.hpp"

namespace weft::plan {
namespace {

/// Lines are split to fit the budget, to share a long one among workers, or because there are too few to fill the lanes
/// of a vector. One GPU has nothing to share.
Index shortest_split(bool whole_lines_fit, const Field& in, const Machine& machine, const Team& team) {
  if (!whole_lines_fit) return 1024;
  const Device& device = machine.devices[team.front().device];
  if (team.size() == 1 && device.is_gpu()) return kNever;
  return std::clamp<Index>(device.vector_bytes > 0 ? in.shape.product() / 4 : kNever, 1 << 11, 1 << 15);
}

/// Returns whether `challenger` took the place of `best`.
bool keep_faster(std::optional<Candidate>& best, std::optional<Candidate> challenger) {
  if (!challenger || (best && !challenger->merit.beats(best->merit, 0.005))) return false;
  best = std::move(challenger);
  return true;
}

/// Where the arrays between the parts of a recipe might be kept.
std::set<int> homes_for(const Team& team, const Machine& machine) {
  return {kHost, team.size() == 1 ? team.front().device : kHost, machine.may_spill() ? machine.disk : kHost};
}

/// Empty unless the set-up fits too.
std::optional<Candidate> try_whole_recipe(const Recipe& recipe, const Machine& machine, const Team& team) {
  std::optional<Candidate> candidate = try_recipe(recipe, machine, team);
  return candidate && schedule_setup(*candidate, machine) ? candidate : std::nullopt;
}

using Lengths = std::vector<Index>;

/// The frame lengths that may serve each windowed axis of a job, and the choices that a search starts from.
struct FrameOptions {
  std::vector<Lengths> lengths;
  std::array<Lengths, 4> starts;

  void add(const std::vector<WindowedAxis>& axes, bool real, const Device& device) {
    for (const auto& [axis, window] : axes) {
      const bool folded = real && axis == axes.front().axis;
      const Lengths& options = lengths.emplace_back(candidate_lengths(window, folded, device));
      const auto from = [&](Index points) { return *std::lower_bound(options.begin(), options.end() - 1, points); };
      const Index usual = from(ceil_div(std::max<Index>(4 * window.taps, 128), folded ? 2 : 1));
      starts[0].push_back(from(ceil_div(least_whole_frame(window), folded ? 2 : 1)));
      starts[1].push_back(usual);
      starts[2].push_back(options.front());
      // Such tiles run as one kernel, which a search along one axis at a time would not find.
      starts[3].push_back(axes.size() == 2 && device.is_gpu() ? from(kTileLength) : usual);
    }
  }
};

std::optional<Candidate> search_frames(const FrameOptions& options, const Machine& machine, const Team& team,
                                       const std::function<Recipe(const Lengths&)>& recipe_for) {
  std::optional<Candidate> best;
  Lengths chosen;
  std::set<Lengths> tried;
  const auto attempt = [&](const Lengths& lengths) {
    if (!tried.insert(lengths).second) return false;
    std::optional<Candidate> candidate = try_recipe(recipe_for(lengths), machine, team);
    if (!candidate || (best && !candidate->merit.beats(best->merit, 0)) || !schedule_setup(*candidate, machine))
      return false;
    if (!keep_faster(best, std::move(candidate))) return false;
    chosen = lengths;
    return true;
  };
  for (const Lengths& start : options.starts) attempt(start);
  // One axis at a time, until none gains.
  for (bool gained = best.has_value(); std::exchange(gained, false);) {
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      for (const Index length : options.lengths[index]) {
        Lengths lengths = chosen;
        lengths[index] = length;
        gained = attempt(lengths) || gained;
      }
    }
  }
  return best;
}

/// Tries whole lines, and then splitting those of each of `lengths` and longer, with the arrays that this needs in
/// each home.
std::optional<Candidate> search_splits(
    const std::set<Index, std::greater<>>& lengths, const Field& in, const Machine& machine, const Team& team,
    const std::function<std::optional<Candidate>(Index long_from, int home)>& attempt) {
  std::optional<Candidate> best = attempt(kNever, kHost);
  for (const Index long_from : lengths) {
    if (long_from < shortest_split(best.has_value(), in, machine, team)) break;
    for (const int home : homes_for(team, machine)) keep_faster(best, attempt(long_from, home));
  }
  return best;
}

std::optional<Candidate> search_for(const TransformProblem& problem, const Machine& machine, const Team& team) {
  std::set<Index, std::greater<>> lengths;
  for (const Index axis : problem.axes) {
    lengths.insert((problem.transform == Transform::real_inverse ? problem.out : problem.in).shape[axis]);
  }
  return search_splits(lengths, problem.in, machine, team, [&](Index long_from, int home) {
    return try_recipe(transform_recipe(problem, machine, long_from, home), machine, team);
  });
}

std::optional<Candidate> search_for(ConvolutionProblem problem, const Machine& machine, const Team& team) {
  drop_idle_taps(problem.kernel, problem.axes);
  order_axes(problem.axes, problem.in.order());
  FrameOptions options;
  options.add(problem.axes, !is_complex(problem.out.type), machine.devices[team.front().device]);
  std::optional<Candidate> best = search_frames(
      options, machine, team, [&](const Lengths& lengths) { return convolution_recipe(problem, machine, lengths); });
  if (problem.axes.size() == 1 &&
      problem.axes.front().window.taps >= shortest_split(best.has_value(), problem.in, machine, team) / 2) {
    for (const int home : homes_for(team, machine))
      keep_faster(best, try_whole_recipe(long_convolution_recipe(problem, machine, home), machine, team));
  }
  return best;
}

std::optional<Candidate> search_for(ChainProblem problem, const Machine& machine, const Team& team) {
  FrameOptions options;
  std::set<Index, std::greater<>> lengths;
  for (auto& link : problem.links) {
    if (auto* job = std::get_if<Convolving>(&link)) {
      drop_idle_taps(job->kernel, job->axes);
      order_axes(job->axes, problem.in.order());
      options.add(job->axes, job->real, machine.devices[team.front().device]);
    } else if (const Stage& stage = std::get<Stage>(link); stage.is_sweep()) {
      lengths.insert(stage.length);
    }
  }
  return search_splits(lengths, problem.in, machine, team, [&](Index long_from, int home) {
    return search_frames(options, machine, team, [&](const Lengths& frames) {
      return chain_recipe(problem, machine, frames, long_from, home);
    });
  });
}

/// As many of a loop's arrays as fit stay on the team's devices. The others go to the host, or else to the disk.
template <class Attempt>
std::optional<Candidate> search_homes(const Machine& machine, const Team& team, Attempt attempt) {
  const bool has_own_memory = team.size() > 1 || team.front().device != kHost;
  std::optional<Candidate> best;
  for (int resident = has_own_memory ? kLoopArrays : 0; !best && resident >= 0; --resident)
    best = attempt(LoopHomes{resident, kHost});
  const auto is_cramped = [&] {
    return !best || best->recipe.ledger.used_on(kHost) > machine.devices[kHost].memory / 2;
  };
  for (int resident = kLoopArrays - 1; machine.may_spill() && is_cramped() && resident >= 0; --resident) {
    if (keep_faster(best, attempt(LoopHomes{resident, machine.disk})) && has_own_memory) break;
  }
  return best;
}

std::optional<Candidate> search_for(DeconvolutionProblem problem, const Machine& machine, const Team& team) {
  order_axes(problem.axes, problem.in.order());
  FrameOptions options;
  options.add(problem.axes, true, machine.devices[team.front().device]);
  return search_homes(machine, team, [&](LoopHomes homes) {
    return search_frames(options, machine, team, [&](const Lengths& lengths) {
      return deconvolution_recipe(problem, machine, team, lengths, homes);
    });
  });
}

std::optional<Candidate> search_for(MatchProblem problem, const Machine& machine, const Team& team) {
  order_axes(problem.axes, problem.in.order());
  const Device& leader = machine.devices[team.front().device];
  FrameOptions options;
  options.add(problem.axes, true, leader);
  const Index count = problem.templates.shape[0];
  return search_homes(machine, team, [&](LoopHomes homes) {
    // A batch shares the image's spectrum and one update of the statistics, but its maps are all held at once.
    std::optional<Candidate> best;
    for (const Index most : {32, 8, 2, 1}) {
      if (most < 32 && (count <= most || (best && (leader.is_gpu() || most < 8)))) continue;
      const Index batch = ceil_div(count, ceil_div(count, most));
      keep_faster(best, search_frames(options, machine, team, [&](const Lengths& lengths) {
                    return match_recipe(problem, machine, team, lengths, batch, homes);
                  }));
    }
    return best;
  });
}

const Field& placed_side(const Schedule& schedule, int side) {
  for (const ScheduledPass& pass : schedule.passes) {
    const std::vector<SideUse>& uses = pass.placed.pass.sides;
    if (const auto use = std::ranges::find(uses, side, &SideUse::side); use != uses.end())
      return pass.placed.sides[use - uses.begin()];
  }
  throw std::logic_error("a side is set up but never read");
}

}  // namespace

std::optional<Candidate> try_recipe(const Recipe& recipe, const Machine& machine, const Team& team) {
  Candidate candidate{recipe, team, {}};
  Ledger ledger = recipe.ledger;
  for (const RecipePart& part : recipe.parts) {
    const auto append = [&](Schedule scheduled) {
      scheduled.looped = part.looped;
      const auto runs = static_cast<double>(part.looped ? recipe.rounds.count() : 1);
      candidate.merit.add({scheduled.merit.breadth, scheduled.merit.seconds * runs});
      candidate.schedules.push_back(std::move(scheduled));
    };
    std::optional<Schedule> scheduled = schedule(part.phase, machine, team, ledger);
    if (!scheduled) return std::nullopt;
    ledger = scheduled->ledger.with_arenas_of(recipe.ledger);
    for (auto [side, phases, each_time] : part.setups) {
      phases.back().out = placed_side(*scheduled, side);
      for (const Phase& phase : phases) {
        if (!each_time) {
          candidate.setup.push_back(phase);
        } else if (std::optional<Schedule> before = schedule(phase, machine, team, ledger)) {
          append(std::move(*before));
        } else {
          return std::nullopt;
        }
      }
    }
    append(std::move(*scheduled));
  }
  return candidate;
}

std::optional<std::vector<Schedule>> schedule_setup(const Candidate& candidate, const Machine& machine) {
  const Ledger ledger = candidate.schedules.back().ledger.with_arenas_of(candidate.recipe.ledger);
  std::vector<Schedule> schedules;
  for (const Phase& phase : candidate.setup) {
    std::optional<Schedule> scheduled = schedule(phase, machine, candidate.team, ledger);
    if (!scheduled) return std::nullopt;
    schedules.push_back(std::move(*scheduled));
  }
  return schedules;
}

std::optional<Candidate> search(const Problem& problem, const Machine& machine, const Team& team) {
  return std::visit([&](const auto& one) { return search_for(one, machine, team); }, problem);
}

}  // namespace weft::plan
