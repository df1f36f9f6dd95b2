// Finds the fastest recipe for a given team.
#pragma once

#include "plan/problem.hpp"

namespace weft::plan {

struct Candidate {
  Recipe recipe;
  Team team;
  std::vector<Schedule> schedules;  ///< of the run, in order
  std::vector<Phase> setup;         ///< run once, when planning
  Merit merit = {};
};

/// Empty if the recipe does not fit in the team's memory.
std::optional<Candidate> try_recipe(const Recipe& recipe, const Machine& machine, const Team& team);

/// The schedules of the candidate's `setup`. Empty if they do not fit.
std::optional<std::vector<Schedule>> schedule_setup(const Candidate& candidate, const Machine& machine);

std::optional<Candidate> search(const Problem& problem, const Machine& machine, const Team& team);

}  // namespace weft::plan
