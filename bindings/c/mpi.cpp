// The C interface to runtimes across ranks.
#include <weft_mpi.h>

#include <weft/mpi.hpp>

#include "handles.hpp"

using namespace weft::c;

extern "C" {

weft_status weft_runtime_create_mpi(MPI_Comm communicator, int32_t gpu_count, const int32_t* gpus, int32_t cpus,
                                    int64_t gpu_memory, int64_t host_memory, weft_runtime** runtime) {
  return create(runtime, [&] {
    return weft_runtime{
        weft::mpi::make_runtime(communicator, runtime_options(gpu_count, gpus, cpus, gpu_memory, host_memory))};
  });
}

weft_status weft_runtime_create_mpi_f(MPI_Fint communicator, int32_t gpu_count, const int32_t* gpus, int32_t cpus,
                                      int64_t gpu_memory, int64_t host_memory, weft_runtime** runtime) {
  return weft_runtime_create_mpi(MPI_Comm_f2c(communicator), gpu_count, gpus, cpus, gpu_memory, host_memory, runtime);
}
}
