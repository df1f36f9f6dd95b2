! Solves Poisson's equation in a periodic box of unequal sides, and compares with the formula.
program poisson_solver
  use, intrinsic :: iso_c_binding, only: dp => c_double
  use weft
  implicit none
  integer, parameter :: nx = 64, ny = 48, nz = 20
  real(dp), parameter :: pi = acos(-1.0_dp)
  real(dp), allocatable, target :: source(:, :, :), potential(:, :, :)
  type(weft_runtime) :: runtime
  type(weft_array) :: in, out
  type(weft_pipeline) :: solver
  type(weft_plan) :: plan
  real(dp) :: error
  integer :: i, j, k

  allocate (source(nx, ny, nz), potential(nx, ny, nz))
  do concurrent(i=1:nx, j=1:ny, k=1:nz)
    source(i, j, k) = sin(2*pi*(3.0_dp*(i - 1)/nx + 2.0_dp*(j - 1)/ny))*cos(2*pi*(k - 1)/nz)
  end do

  call runtime%create()
  call in%wrap(source)
  call out%wrap(potential)
  call solver%fft(weft_rfft)
  call solver%multiply_vectors([1, 2, 3], [nx/2 + 1, ny, nz], &
                               [curvature(nx, nx/2 + 1), curvature(ny, ny), curvature(nz, nz)], weft_combine_inverse_sum)
  call solver%fft(weft_irfft, real_length=nx)
  call runtime%plan_pipeline(plan, solver, in, out)
  call plan%run()

  error = maxval(abs(potential + source/(3**2 + 2**2 + 1**2)))
  print "(a, es8.1)", "largest error: ", error
  if (.not. error < 1e-14_dp) error stop "WRONG"

  call plan%destroy()
  call solver%destroy()
  call in%destroy()
  call out%destroy()
  call runtime%destroy()

contains

  ! -k^2 for the first `bins` frequencies of an axis of length 2 pi.
  function curvature(n, bins)
    integer, intent(in) :: n, bins
    complex(dp) :: curvature(bins)
    integer :: bin
    curvature = [(-min(bin, n - bin)**2, bin=0, bins - 1)]
  end function
end program
