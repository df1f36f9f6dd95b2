/* Weft across MPI ranks, for C. <weft/mpi.hpp> gives the rules. A rank's box of an array is a weft_array_join of one
 * piece, which may be empty. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <mpi.h>
#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As weft_runtime_create, except that negative counts take this rank's share of the machine. */
weft_status weft_runtime_create_mpi(MPI_Comm communicator, int32_t gpu_count, const int32_t* gpus, int32_t cpus,
                                    int64_t gpu_memory, int64_t host_memory, weft_runtime** runtime);
/* The same with Fortran's handle for the communicator. */
weft_status weft_runtime_create_mpi_f(MPI_Fint communicator, int32_t gpu_count, const int32_t* gpus, int32_t cpus,
                                      int64_t gpu_memory, int64_t host_memory, weft_runtime** runtime);

#ifdef __cplusplus
}
#endif

#endif
