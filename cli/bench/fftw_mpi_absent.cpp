#include "bench/fftw_mpi_peer.hpp"

namespace weft::cli::bench {

Contender make_fftw_mpi(const Runtime& /*runtime*/, const Case& /*job*/, MPI_Comm /*communicator*/) { return nullptr; }

}  // namespace weft::cli::bench
