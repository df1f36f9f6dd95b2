// The same plans across MPI ranks. Link weft::mpi.
#pragma once

#include <mpi.h>

#include "weft/weft.hpp"

namespace weft::mpi {

/// A runtime whose transforms, convolutions and pipelines span the ranks of `communicator`, which it duplicates. MPI
/// must have been started with MPI_THREAD_MULTIPLE. Unless the options say otherwise, ranks on one machine share out
/// its GPUs and cores.
///
/// All the ranks call this, the runtime's `plan` functions and each plan's `run` together, in the same order and from
/// one thread at a time. If any rank fails, all throw the same Error.
Runtime make_runtime(MPI_Comm communicator, const RuntimeOptions& options = {});

/// This rank's box of an array of `shape`, which `view` holds from index `start` on. It may be empty.
template <class Void>
BasicArgument<Void> part_of(const Dims& shape, const Dims& start, const BasicView<Void>& view) {
  return {shape, {{start, view}}};
}

}  // namespace weft::mpi
