// Predicts when each op of a graph runs.
#pragma once

#include "plan/graph.hpp"

namespace weft::plan {

/// Seconds from the start of the run.
struct Interval {
  double begin = 0;
  double end = 0;
  int lane = 0;
};

/// Ops start in the order in which they become ready. A worker runs one task at a time, and a link carries one
/// transfer in each direction; a link to the host is slower while it carries both.
std::vector<Interval> simulate(const Graph& graph, const Machine& machine);

/// The whole run with its waking of threads, from a timeline that shows one round of its loop.
double seconds_of(const Graph& graph, const Machine& machine, const std::vector<Interval>& timeline);

/// Whether handing the graph to StarPU could only add delay: its tasks are for one device, and overlap too little with
/// each other and with its transfers to repay the waking of threads.
bool is_faster_serially(const Graph& graph, const Machine& machine);

}  // namespace weft::plan
