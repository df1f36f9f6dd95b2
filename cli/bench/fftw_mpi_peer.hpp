#pragma once

#include <mpi.h>

#include "bench/peers.hpp"

namespace weft::cli::bench {

/// FFTW-MPI with FFTW_MEASURE and a thread for each of the runtime's cores, on slabs of its own. Unless the job is in
/// place, the spectrum is transposed. Empty unless it is built in, and the job is a complex transform of all of two or
/// more axes.
Contender make_fftw_mpi(const Runtime& runtime, const Case& job, MPI_Comm communicator);

}  // namespace weft::cli::bench
