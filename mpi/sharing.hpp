// Shares out a machine among the ranks on it.
#pragma once

#include <memory>
#include <vector>

#include "weft/ranks.hpp"

namespace weft::mpi {

/// Each is called by all the ranks on one machine, and divides only among those that were given the same devices.
std::vector<int> share_of_gpus(Ranks& neighbours);

/// The ranks that have the same `gpus` as this one, itself included.
int count_gpu_users(Ranks& neighbours, const std::vector<int>& gpus);

/// Narrows the calling thread's affinity to its share of the cores, until the result is destroyed.
std::shared_ptr<void> keep_to_share_of_cores(Ranks& neighbours);

}  // namespace weft::mpi
