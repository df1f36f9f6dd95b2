! Weft across MPI ranks, for Fortran. Link weft::mpi.
module weft_mpi
  use, intrinsic :: iso_c_binding
  use weft, only: weft_runtime, weft_check
  implicit none
  private
  public :: weft_create_on_ranks

  interface
    integer(c_int32_t) function c_create(communicator, count, gpus, cpus, gpu_memory, host_memory, runtime) &
      bind(c, name="weft_runtime_create_mpi_f")
      import
      integer(c_int), value :: communicator
      integer(c_int32_t), value :: count, cpus
      integer(c_int32_t), intent(in), optional :: gpus(*)
      integer(c_int64_t), value :: gpu_memory, host_memory
      type(c_ptr) :: runtime
    end function
  end interface

contains

  ! As `runtime%create`, on all the ranks together. With mpi_f08, pass the communicator's MPI_VAL.
  subroutine weft_create_on_ranks(runtime, communicator, gpus, cpus, gpu_memory, stat)
    type(weft_runtime), intent(inout) :: runtime
    integer, intent(in) :: communicator
    integer(c_int32_t), intent(in), optional :: gpus(:)
    integer, intent(in), optional :: cpus
    integer(c_int64_t), intent(in), optional :: gpu_memory
    integer, intent(out), optional :: stat
    integer(c_int32_t) :: count, workers
    integer(c_int64_t) :: budget
    count = -1
    workers = -1
    budget = 0
    if (present(gpus)) count = size(gpus)
    if (present(cpus)) workers = cpus
    if (present(gpu_memory)) budget = gpu_memory
    call weft_check(c_create(communicator, count, gpus, workers, budget, 0_c_int64_t, runtime%handle), stat)
  end subroutine
end module
