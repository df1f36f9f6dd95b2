! A real transform of one wave across ranks, of which some hold nothing, with the spectrum transposed.
program on_ranks
  use, intrinsic :: iso_c_binding, only: dp => c_double
  use mpi_f08
  use weft
  use weft_mpi
  implicit none
  integer, parameter :: whole(2) = [8, 2], bins(2) = [5, 2]
  real(dp), allocatable, target :: field(:, :)
  complex(dp), allocatable, target :: spectrum(:, :)
  type(weft_runtime) :: runtime
  type(weft_array) :: in, out
  type(weft_plan) :: plan
  integer :: level, rank, ranks, first(2), extents(2), i, j

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, level)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call weft_create_on_ranks(runtime, MPI_COMM_WORLD%MPI_VAL)

  call weft_propose_box(whole, rank, ranks, first, extents)
  allocate (field(extents(1), extents(2)))
  do concurrent(i=1:extents(1))
    field(i, :) = cos(acos(-1.0_dp)*(first(1) + i - 2)*3/4)
  end do
  call in%wrap(field)
  call in%place_in(whole, first)
  call weft_propose_box(bins, rank, ranks, first, extents, transposed=.true.)
  allocate (spectrum(first(1):first(1) + extents(1) - 1, first(2):first(2) + extents(2) - 1))
  call out%wrap(spectrum)
  call out%place_in(bins, first)

  call runtime%plan_fft(plan, weft_rfft, in, out)
  call plan%run()
  do j = lbound(spectrum, 2), ubound(spectrum, 2)
    do i = lbound(spectrum, 1), ubound(spectrum, 1)
      if (.not. abs(spectrum(i, j) - merge(8, 0, i == 4 .and. j == 1)) < 1e-12_dp) error stop 1
    end do
  end do

  call plan%destroy()
  call in%destroy()
  call out%destroy()
  call runtime%destroy()
  call MPI_Finalize()
end program
