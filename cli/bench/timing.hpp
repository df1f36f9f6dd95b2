#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace weft::cli::bench {

template <class Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// After one warm-up. With `repeats` 0, five runs, and more while they are short. `before(run)` is not timed; the
/// warm-up is run 0.
inline double median_seconds(const std::function<void()>& work, int repeats = 0,
                             const std::function<void(int)>& before = nullptr) {
  std::vector<double> times;
  double total = 0;
  for (int run = 0; repeats > 0 ? run <= repeats : run <= 5 || (run <= 50 && total < 0.02); ++run) {
    if (before) before(run);
    const double seconds = seconds_of(work);
    if (run > 0) total += times.emplace_back(seconds);
  }
  return median(times);
}

}  // namespace weft::cli::bench
