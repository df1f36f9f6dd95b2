#include "plan/planner.hpp"

#include <ranges>
#include <set>

#include "plan/across_ranks.hpp"
#include "plan/describe.hpp"
#include "plan/recipes.hpp"
#include "plan/search.hpp"
#include "plan/task_cost.hpp"

namespace weft::plan {
namespace {

/// Another device must save this share of the time, since the model does not see all that devices cost each other.
constexpr double kWorthAnotherDevice = 0.1;

/// A job this short is over before a second device could start.
constexpr double kTooShortToShare = 200e-6;

/// Spare workers take only short jobs from the GPUs. On longer ones many cores wait for the memory, whose speed is not
/// measured.
constexpr double kLongestTakenFromGpus = 2e-3;

Team holders(const Problem& problem, const Machine& machine) {
  std::set<int> devices;
  for (const Field* field : std::visit([](const auto& one) { return std::array{&one.in, &one.out}; }, problem)) {
    for (const Fragment& fragment : field->fragments) devices.insert(fragment.device);
  }
  devices.erase(kHost);
  Team team;
  for (const int device : devices) {
    if (machine.devices[device].workers > 0) team.push_back({device});
  }
  return team;
}

/// The devices with workers: those with their own memory first, the fastest of them leading.
Team everyone(const Machine& machine) {
  Team team;
  for (int device = kHost + 1; device < machine.size(); ++device) {
    if (machine.devices[device].workers > 0) team.push_back({device});
  }
  std::ranges::stable_sort(team, [&](const Member& a, const Member& b) {
    return machine.devices[a.device].bandwidth > machine.devices[b.device].bandwidth;
  });
  if (machine.devices[kHost].workers > 0) team.push_back({kHost});
  return team;
}

std::optional<Candidate> fastest(const Problem& problem, const Machine& machine, bool on_all_devices) {
  if (const Team team = holders(problem, machine); !team.empty()) return search(problem, machine, team);
  const Team all = everyone(machine);
  if (on_all_devices || all.size() == 1) return search(problem, machine, all);

  // Each device alone, which also tells how much of a shared job it should take.
  std::optional<Candidate> best;
  Team able;
  bool over_budget = false;
  for (const Member& member : all) {
    // The user who sets a GPU budget expects the GPUs to be usable within it.
    if (member.device == kHost && able.empty() && over_budget) return std::nullopt;
    std::optional<Candidate> alone =
        best && member.device != kHost && best->recipe.ledger.used_on(best->team.front().device) == 0
            ? try_recipe(best->recipe, machine, {member})
            : std::nullopt;
    if (!alone) alone = search(problem, machine, {member});
    over_budget = over_budget || (!alone && machine.devices[member.device].has_budget);
    if (!alone) continue;
    able.push_back({member.device, 1 / alone->merit.seconds});
    if (!best || alone->merit.seconds < 0.98 * best->merit.seconds) best = std::move(alone);
  }
  if (!best || best->merit.seconds < kTooShortToShare) return best;

  const std::size_t with_own_memory = able.size() - (able.back().device == kHost ? 1 : 0);
  std::set<std::size_t> sizes{with_own_memory, able.size()};
  for (std::size_t size = 2; size < with_own_memory; size *= 2) sizes.insert(size);
  for (const std::size_t size : sizes) {
    if (size < 2) continue;
    const Team team(able.begin(), able.begin() + static_cast<std::ptrdiff_t>(size));
    if (team.back().weight < kWorthAnotherDevice / best->merit.seconds) continue;
    std::optional<Candidate> shared = search(problem, machine, team);
    if (shared && shared->merit.seconds < (1 - kWorthAnotherDevice) * best->merit.seconds) best = std::move(shared);
  }
  return best;
}

// The search prices one typical box of each pass, so the whole graph may need a little more than it allowed for.
// It then runs again with less.
std::optional<Blueprint> fitted_blueprint(const Problem& problem, const Machine& machine, bool on_all_devices) {
  Machine offered = machine;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const auto plan_here = [&](const Problem& local) { return fastest(local, offered, on_all_devices); };
    const std::optional<Candidate> candidate =
        machine.ranks > 0 ? across_ranks(std::get<ChainProblem>(problem), offered, plan_here) : plan_here(problem);
    const auto setup = candidate ? schedule_setup(*candidate, offered) : std::nullopt;
    if (!candidate || !setup) break;
    Blueprint blueprint{
        build_graph(*setup, machine), build_graph(candidate->schedules, machine, candidate->recipe.rounds), {}, {}, 0,
        describe(*candidate, machine)};
    bool fits = true;
    for (int device = 0; device < machine.size(); ++device) {
      blueprint.kept.push_back(candidate->schedules.back().ledger.used(kept_buffer(device)));
      const Index excess = blueprint.bytes_on(device) - machine.devices[device].memory;
      if (excess <= 0) continue;
      Index& memory = offered.devices[device].memory;
      memory -= std::clamp(excess, memory / 16, memory / 4);
      fits = false;
    }
    if (!fits) continue;
    for (Graph* graph : {&blueprint.setup, &blueprint.run}) graph->is_serial = is_faster_serially(*graph, machine);
    blueprint.timeline = simulate(blueprint.run, machine);
    blueprint.seconds = seconds_of(blueprint.run, machine, blueprint.timeline);
    return blueprint;
  }
  return std::nullopt;
}

/// The host alone, with its spare workers.
Machine all_cores_of(Machine machine) {
  for (int device = kHost + 1; device < machine.size(); ++device) machine.devices[device].workers = 0;
  machine.devices[kHost].workers += machine.devices[kHost].spare_workers;
  return machine;
}

}  // namespace

std::optional<Blueprint> make_blueprint(const Problem& problem, const Machine& machine, bool on_all_devices) {
  std::optional<Blueprint> best = fitted_blueprint(problem, machine, on_all_devices);
  const Device& host = machine.devices[kHost];
  if (!best || best->seconds < kWakeSeconds || host.workers == 0 || host.spare_workers == 0 || machine.ranks > 0 ||
      on_all_devices || !holders(problem, machine).empty())
    return best;
  const bool keeps_to_host = std::ranges::all_of(best->run.needs | std::views::drop(kHost + 1),
                                                 [](const Needs& needs) { return needs.lanes == 0; });
  if (!keeps_to_host && best->seconds > kLongestTakenFromGpus) return best;
  std::optional<Blueprint> wide = fitted_blueprint(problem, all_cores_of(machine), false);
  return wide && wide->seconds < best->seconds ? std::move(wide) : std::move(best);
}

void refuse(const Machine& machine, const std::function<bool(const Machine&)>& fits) {
  constexpr Index kPlenty = Index{1} << 44;
  // The host is blamed only if no amount of GPU memory would do.
  for (const bool blames_host : {false, true}) {
    const int first = blames_host ? kHost : kHost + 1;
    if (first == machine.memories()) continue;
    Index available = kPlenty;
    for (int device = first; device < (blames_host ? 1 : machine.memories()); ++device) {
      available = std::clamp<Index>(machine.devices[device].memory, 0, available);
    }
    for (Index enough = std::max<Index>(available, 4096); enough < kPlenty;) {
      enough = round_up(enough + enough / 2, 1024);
      Machine larger = machine;
      for (int device = first; device < machine.memories(); ++device) {
        larger.devices[device].memory = std::max(larger.devices[device].memory, enough);
      }
      if (!fits(larger)) continue;
      throw Error(ErrorCode::budget_too_small, "this job needs " + std::to_string(enough) + " bytes of " +
                                                   (blames_host ? "host" : "GPU") + " memory, but only " +
                                                   std::to_string(available) + " are available");
    }
  }
  throw Error(ErrorCode::budget_too_small, "this job is too large for any memory");
}

}  // namespace weft::plan
