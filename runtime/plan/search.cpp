#include "plan/search.hpp"

#include <set>
#include <utility>

#include "plan/lengths.hpp"
#include "plan/recipes.hpp"
#include "spec/on_chip_tile.hpp"

namespace weft::plan {
namespace {

/// Lines are split to fit the budget, or to share a long one among workers. One GPU has nothing to share.
Index shortest_split(bool whole_lines_fit, const Machine& machine, const Team& team) {
  if (!whole_lines_fit) return 1024;
  return team.size() == 1 && machine.devices[team.front().device].is_gpu() ? kNever : 1 << 15;
}

/// Returns whether `challenger` took the place of `best`.
bool keep_faster(std::optional<Candidate>& best, std::optional<Candidate> challenger) {
  if (!challenger || (best && !challenger->merit.beats(best->merit, 0.005))) return false;
  best = std::move(challenger);
  return true;
}

/// Where the arrays between the parts of a recipe might be kept.
std::set<int> homes_for(const Team& team) {
  return team.size() == 1 ? std::set{kHost, team.front().device} : std::set{kHost};
}

}  // namespace

std::optional<Candidate> try_recipe(const Recipe& recipe, const Machine& machine, const Team& team) {
  Candidate candidate{recipe, team, {}};
  Ledger ledger = recipe.ledger;
  for (const RecipePart& part : recipe.parts) {
    std::optional<Schedule> scheduled = schedule(part.phase, machine, team, ledger);
    if (!scheduled) return std::nullopt;
    ledger = scheduled->ledger.with_arenas_of(recipe.ledger);
    candidate.merit.add(scheduled->merit);
    candidate.schedules.push_back(std::move(*scheduled));
  }
  return candidate;
}

std::optional<std::vector<Schedule>> schedule_setup(const Candidate& candidate, const Machine& machine) {
  const Ledger ledger = candidate.schedules.back().ledger.with_arenas_of(candidate.recipe.ledger);
  std::vector<Schedule> schedules;
  for (std::size_t index = 0; index < candidate.schedules.size(); ++index) {
    std::vector<Phase> phases = candidate.recipe.parts[index].filter_setup;
    for (const ScheduledPass& pass : candidate.schedules[index].passes) {
      if (!pass.placed.pass.filter_shape.empty()) phases.back().out = pass.placed.filter;
    }
    for (const Phase& phase : phases) {
      std::optional<Schedule> scheduled = schedule(phase, machine, candidate.team, ledger);
      if (!scheduled) return std::nullopt;
      schedules.push_back(std::move(*scheduled));
    }
  }
  return schedules;
}

std::optional<Candidate> search(const TransformProblem& problem, const Machine& machine, const Team& team) {
  std::optional<Candidate> best = try_recipe(transform_recipe(problem, machine, kNever, kHost), machine, team);
  std::set<Index, std::greater<>> lengths;
  for (const Index axis : problem.axes) {
    lengths.insert((problem.transform == Transform::real_inverse ? problem.out : problem.in).shape[axis]);
  }
  for (const Index long_from : lengths) {
    if (long_from < shortest_split(best.has_value(), machine, team)) break;
    for (const int home : homes_for(team)) {
      keep_faster(best, try_recipe(transform_recipe(problem, machine, long_from, home), machine, team));
    }
  }
  return best;
}

std::optional<Candidate> search(const ConvolutionProblem& problem, const Machine& machine, const Team& team) {
  std::vector<std::vector<Index>> options;
  Dims whole_frame;
  Dims usual_tile;
  Dims least_tile;
  for (const auto& [axis, window] : problem.axes) {
    const bool folded = options.empty() && !is_complex(problem.out.type);
    const auto& lengths = options.emplace_back(candidate_lengths(window, folded, machine.devices[team.front().device]));
    const auto from = [&](Index samples) {
      return *std::lower_bound(lengths.begin(), lengths.end() - 1, ceil_div(samples, folded ? 2 : 1));
    };
    whole_frame.push_back(from(least_whole_frame(window)));
    usual_tile.push_back(from(std::max<Index>(4 * window.taps, 128)));
    least_tile.push_back(lengths.front());
  }

  std::optional<Candidate> best;
  Dims chosen;
  std::vector<Dims> tried;
  const auto attempt = [&](const Dims& lengths) {
    if (std::find(tried.begin(), tried.end(), lengths) != tried.end()) return false;
    tried.push_back(lengths);
    std::optional<Candidate> candidate = try_recipe(convolution_recipe(problem, machine, lengths), machine, team);
    if (!candidate || (best && !candidate->merit.beats(best->merit, 0)) || !schedule_setup(*candidate, machine))
      return false;
    if (!keep_faster(best, std::move(candidate))) return false;
    chosen = lengths;
    return true;
  };
  for (const Dims& start : {whole_frame, usual_tile, least_tile}) attempt(start);
  // These run as one kernel, which a search along one axis at a time would not find.
  if (options.size() == 2 && std::ranges::all_of(options, [](const std::vector<Index>& lengths) {
        return std::ranges::binary_search(lengths, kTileLength);
      })) {
    attempt({kTileLength, kTileLength});
  }
  // One axis at a time, until none gains.
  for (bool gained = best.has_value(); std::exchange(gained, false);) {
    for (int index = 0; index < chosen.size(); ++index) {
      for (const Index length : options[index]) {
        Dims lengths = chosen;
        lengths[index] = length;
        gained = attempt(lengths) || gained;
      }
    }
  }

  if (problem.axes.size() == 1 &&
      problem.axes.front().window.taps >= shortest_split(best.has_value(), machine, team) / 2) {
    for (const int home : homes_for(team)) {
      std::optional<Candidate> candidate = try_recipe(long_convolution_recipe(problem, machine, home), machine, team);
      if (candidate && schedule_setup(*candidate, machine)) keep_faster(best, std::move(candidate));
    }
  }
  return best;
}

}  // namespace weft::plan
