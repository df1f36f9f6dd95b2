#pragma once

#include <sched.h>

#include <thread>
#include <vector>

#include "weft/dims.hpp"

namespace weft::cli::bench {

inline int usable_cores() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

/// Calls `work(begin, end)` on ranges that cover [0, count), on all cores if each then has at least `grain`.
template <class Work>
void in_parallel(Index count, Index grain, Work work) {
  const Index threads = std::clamp<Index>(count / grain, 1, usable_cores());
  std::vector<std::jthread> team;
  for (Index thread = 1; thread < threads; ++thread)
    team.emplace_back(work, count * thread / threads, count * (thread + 1) / threads);
  work(0, count / threads);
}

}  // namespace weft::cli::bench
