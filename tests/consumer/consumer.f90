! Axes, halved spectra and kernels follow Fortran's order.
program consumer
  use, intrinsic :: iso_c_binding, only: dp => c_double
  use weft
  implicit none
  real(dp), target :: field(6, 3), blurred(4, 3), taps(1, 3)
  complex(dp), target :: spectrum(3, 3)
  type(weft_runtime) :: runtime
  type(weft_array) :: in, kernel, out, half
  type(weft_plan) :: plan
  type(weft_job) :: job
  integer :: status

  field = 99
  field(1:4, :) = 0
  field(2, 2) = 1
  taps(1, :) = [1, 2, 3]
  call runtime%create()
  call in%wrap(field, extents=[4, 3])
  call kernel%wrap(taps)
  call out%wrap(blurred)
  call half%wrap(spectrum)

  call runtime%plan_convolution(plan, in, kernel, out)
  call plan%submit(job)
  call job%wait()
  if (any(abs(blurred(2, :) - [1, 2, 3]) > 1e-12_dp) .or. abs(sum(abs(blurred)) - 6) > 1e-12_dp) error stop 1
  call plan%destroy()

  call runtime%plan_fft(plan, weft_rfft, in, half, axes=[1])
  call plan%run()
  if (any(abs(spectrum(:, 2) - [(1, 0), (0, -1), (-1, 0)]) > 1e-12_dp)) error stop 2
  call plan%destroy()

  call runtime%plan_fft(plan, weft_fft, in, out, stat=status)
  if (status /= weft_invalid_argument .or. index(weft_last_error(), "complex") == 0) error stop 3

  call in%destroy()
  call kernel%destroy()
  call out%destroy()
  call half%destroy()
  call runtime%destroy()
end program
