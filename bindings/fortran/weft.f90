! Weft for Fortran. Arrays are passed as they are, and axes count from 1 in Fortran's order. The half
! spectrum of a real transform lies along the first axis listed, or else along axis 1, as in FFTW.
!
! A procedure that can fail takes an optional `stat`. Without it, a failure stops the program with its message. The
! `handle` of each type is that of the C interface, which sees the axes in reverse.
module weft
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use weft_c
  implicit none
  private
  public :: weft_runtime, weft_array, weft_plan, weft_job, weft_pipeline, weft_last_error
  public :: weft_check, weft_propose_box

  integer, parameter, public :: weft_ok = 0, weft_invalid_argument = 1, weft_not_finite = 2, weft_no_device = 4, &
                                weft_budget_too_small = 5, weft_out_of_memory = 6, weft_device_failure = 8
  integer, parameter, public :: weft_int16 = 3, weft_int32 = 5, weft_float32 = 10, weft_float64 = 11, &
                                weft_complex64 = 12, weft_complex128 = 13
  integer, parameter, public :: weft_fft = 0, weft_ifft = 1, weft_rfft = 2, weft_irfft = 3
  integer, parameter, public :: weft_dct = 0, weft_idct = 1, weft_dst = 2, weft_idst = 3
  integer, parameter, public :: weft_backward = 0, weft_ortho = 1, weft_forward = 2
  integer, parameter, public :: weft_convolve = 0, weft_correlate = 1, weft_full = 0, weft_same = 1, weft_valid = 2
  integer, parameter, public :: weft_zero = 0, weft_nearest = 1, weft_reflect = 2, weft_mirror = 3, weft_wrap = 4
  integer, parameter, public :: weft_magnitude = 0, weft_power = 1, weft_phase = 2, weft_real = 3, weft_imaginary = 4
  integer, parameter, public :: weft_conjugate = 5
  integer, parameter, public :: weft_sum = 0, weft_mean = 1, weft_variance = 2, weft_minimum = 3, weft_maximum = 4
  integer, parameter, public :: weft_combine_product = 0, weft_combine_sum = 1, weft_combine_inverse_sum = 2

  type :: weft_runtime
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create => create_runtime, destroy => destroy_runtime
    procedure :: copy, plan_fft, plan_convolution, plan_pipeline
  end type

  type :: weft_array
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure, private :: wrap_real32, wrap_real64, wrap_complex32, wrap_complex64, wrap_int16, wrap_int32
    generic :: wrap => wrap_real32, wrap_real64, wrap_complex32, wrap_complex64, wrap_int16, wrap_int32
    procedure :: wrap_gpu, place_in, allocate => allocate_array, destroy => destroy_array
  end type

  type :: weft_plan
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: run, submit, destroy => destroy_plan
  end type

  type :: weft_job
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: done, wait => wait_for_job
  end type

  ! Each procedure appends a step. A step that does not suit its values is refused when the pipeline is planned.
  type :: weft_pipeline
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: fft => add_fft, dct => add_dct, derive, multiply, multiply_vectors, scale => add_scale, take, reduce
    procedure :: destroy => destroy_pipeline
  end type

contains

  function weft_last_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [huge(0)])
    text = ""
    do while (letters(len(text) + 1) /= c_null_char)
      text = text//letters(len(text) + 1)
    end do
  end function

  ! Passes on the status of a call to the C interface.
  subroutine weft_check(status, stat)
    integer(i4), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) stat = status
    if (present(stat) .or. status == weft_ok) return
    write (error_unit, "(2a)") "weft: ", weft_last_error()
    error stop 1
  end subroutine

  integer(i4) function chosen(value, otherwise)
    integer, intent(in), optional :: value
    integer, intent(in) :: otherwise
    chosen = otherwise
    if (present(value)) chosen = value
  end function

  ! Fortran's axis n is C's -n. An axis below 1 becomes one that no array has.
  elemental integer(i8) function c_axis(axis)
    integer, intent(in) :: axis
    c_axis = merge(-axis, 99, axis > 0)
  end function

  function c_axes(axes)
    integer, intent(in), optional :: axes(:)
    integer(i8), allocatable :: c_axes(:)
    allocate (c_axes(0))
    if (present(axes)) c_axes = c_axis(axes(size(axes):1:-1))
  end function

  type(c_ptr) function handle_of(array)
    type(weft_array), intent(in), optional :: array
    handle_of = c_null_ptr
    if (present(array)) handle_of = array%handle
  end function

  ! Without `gpus` it takes all, and without `cpus` the cores that those leave. The budget is in bytes.
  subroutine create_runtime(self, gpus, cpus, gpu_memory, stat)
    class(weft_runtime), intent(inout) :: self
    integer(i4), intent(in), optional :: gpus(:)
    integer, intent(in), optional :: cpus
    integer(i8), intent(in), optional :: gpu_memory
    integer, intent(out), optional :: stat
    integer(i8) :: budget
    budget = 0
    if (present(gpu_memory)) budget = gpu_memory
    if (present(gpus)) then
      call weft_check(c_runtime_create(size(gpus), gpus, chosen(cpus, -1), budget, 0_i8, self%handle), stat)
    else
      call weft_check(c_runtime_create(-1, cpus=chosen(cpus, -1), gpu_memory=budget, host_memory=0_i8, runtime=self%handle), stat)
    end if
  end subroutine

  subroutine destroy_runtime(self)
    class(weft_runtime), intent(inout) :: self
    call c_runtime_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  ! The array must have the TARGET attribute and outlive its use. It must be contiguous, but `extents` may name a part
  ! of it that starts at its first element, such as the interior of rows that are padded.
  subroutine wrap_any(self, array, type, extents, stat)
    class(weft_array), intent(inout) :: self
    type(*), target :: array(..)
    integer, intent(in) :: type
    integer, intent(in), optional :: extents(:)
    integer, intent(out), optional :: stat
    integer(i8) :: whole(rank(array)), part(rank(array)), strides(rank(array))
    integer :: axis, n
    n = rank(array)
    whole = shape(array, i8)
    part = whole
    if (present(extents)) then
      if (size(extents) /= n) error stop "weft: the extents need one value for each dimension"
      if (any(extents > whole)) error stop "weft: the extents reach past the array"
      part = extents
    end if
    if (.not. is_contiguous(array)) error stop "weft: the array is not contiguous"
    strides = [(product(whole(:axis - 1)), axis=1, n)]
    call weft_check(c_wrap(c_loc(array), type, n, part(n:1:-1), strides(n:1:-1), -1, self%handle), stat)
  end subroutine

  subroutine wrap_real32(self, array, extents, stat)
    class(weft_array), intent(inout) :: self
    real(c_float), target :: array(..)
    integer, intent(in), optional :: extents(:)
    integer, intent(out), optional :: stat
    call wrap_any(self, array, weft_float32, extents, stat)
  end subroutine

  subroutine wrap_real64(self, array, extents, stat)
    class(weft_array), intent(inout) :: self
    real(c_double), target :: array(..)
    integer, intent(in), optional :: extents(:)
    integer, intent(out), optional :: stat
    call wrap_any(self, array, weft_float64, extents, stat)
  end subroutine

  subroutine wrap_complex32(self, array, extents, stat)
    class(weft_array), intent(inout) :: self
    complex(c_float_complex), target :: array(..)
    integer, intent(in), optional :: extents(:)
    integer, intent(out), optional :: stat
    call wrap_any(self, array, weft_complex64, extents, stat)
  end subroutine

  subroutine wrap_complex64(self, array, extents, stat)
    class(weft_array), intent(inout) :: self
    complex(c_double_complex), target :: array(..)
    integer, intent(in), optional :: extents(:)
    integer, intent(out), optional :: stat
    call wrap_any(self, array, weft_complex128, extents, stat)
  end subroutine

  subroutine wrap_int16(self, array, extents, stat)
    class(weft_array), intent(inout) :: self
    integer(c_int16_t), target :: array(..)
    integer, intent(in), optional :: extents(:)
    integer, intent(out), optional :: stat
    call wrap_any(self, array, weft_int16, extents, stat)
  end subroutine

  subroutine wrap_int32(self, array, extents, stat)
    class(weft_array), intent(inout) :: self
    integer(c_int32_t), target :: array(..)
    integer, intent(in), optional :: extents(:)
    integer, intent(out), optional :: stat
    call wrap_any(self, array, weft_int32, extents, stat)
  end subroutine

  ! A packed array in the memory of a GPU, by CUDA's number.
  subroutine wrap_gpu(self, address, type, extents, gpu, stat)
    class(weft_array), intent(inout) :: self
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: type, extents(:), gpu
    integer, intent(out), optional :: stat
    call weft_check(c_wrap(address, type, size(extents), int(extents(size(extents):1:-1), i8), place=gpu, array=self%handle), stat)
  end subroutine

  ! Makes a wrapped array this MPI rank's box of a larger one, in which its first element has the index `first`.
  subroutine place_in(self, whole, first, stat)
    class(weft_array), intent(inout) :: self
    integer, intent(in) :: whole(:), first(size(whole))
    integer, intent(out), optional :: stat
    type(c_ptr) :: piece
    integer :: n
    n = size(whole)
    piece = self%handle
    self%handle = c_null_ptr
    call weft_check(c_join(n, int(whole(n:1:-1), i8), 1, piece, int(first(n:1:-1) - 1, i8), self%handle), stat)
    call c_array_destroy(piece)
  end subroutine

  ! A good box for one of `ranks` to hold: a slab along the last axis, or along the one before if it is `transposed`.
  subroutine weft_propose_box(whole, rank, ranks, first, extents, transposed, stat)
    integer, intent(in) :: whole(:), rank, ranks
    integer, intent(out) :: first(size(whole)), extents(size(whole))
    logical, intent(in), optional :: transposed
    integer, intent(out), optional :: stat
    integer(i8) :: start(size(whole)), extent(size(whole))
    integer :: n, turned
    n = size(whole)
    turned = 0
    if (present(transposed)) turned = merge(1, 0, transposed)
    call weft_check(c_propose(n, int(whole(n:1:-1), i8), rank, ranks, turned, start, extent), stat)
    first = int(start(n:1:-1)) + 1
    extents = int(extent(n:1:-1))
  end subroutine

  ! In one slab for each GPU, cut along `axis` or else the last; in host memory if there is no GPU.
  subroutine allocate_array(self, runtime, type, extents, axis, stat)
    class(weft_array), intent(inout) :: self
    type(weft_runtime), intent(in) :: runtime
    integer, intent(in) :: type, extents(:)
    integer, intent(in), optional :: axis
    integer, intent(out), optional :: stat
    call weft_check(c_spread(runtime%handle, type, size(extents), int(extents(size(extents):1:-1), i8), &
                        int(c_axis(chosen(axis, size(extents))), i4), self%handle), stat)
  end subroutine

  subroutine destroy_array(self)
    class(weft_array), intent(inout) :: self
    call c_array_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine copy(self, from, to, stat)
    class(weft_runtime), intent(in) :: self
    type(weft_array), intent(in) :: from, to
    integer, intent(out), optional :: stat
    call weft_check(c_copy(self%handle, from%handle, to%handle), stat)
  end subroutine

  subroutine plan_fft(self, plan, kind, in, out, axes, norm, stat)
    class(weft_runtime), intent(in) :: self
    type(weft_plan), intent(inout) :: plan
    integer, intent(in) :: kind
    type(weft_array), intent(in) :: in, out
    integer, intent(in), optional :: axes(:), norm
    integer, intent(out), optional :: stat
    call weft_check(c_plan_fft(self%handle, kind, in%handle, out%handle, size(c_axes(axes)), c_axes(axes), &
                          chosen(norm, weft_backward), plan%handle), stat)
  end subroutine

  subroutine plan_convolution(self, plan, in, kernel, out, kind, mode, boundary, axes, stat)
    class(weft_runtime), intent(in) :: self
    type(weft_plan), intent(inout) :: plan
    type(weft_array), intent(in) :: in, kernel, out
    integer, intent(in), optional :: kind, mode, boundary, axes(:)
    integer, intent(out), optional :: stat
    call weft_check(c_plan_convolution(self%handle, chosen(kind, weft_convolve), in%handle, kernel%handle, out%handle, &
                                  chosen(mode, weft_same), chosen(boundary, weft_zero), size(c_axes(axes)), &
                                  c_axes(axes), plan%handle), stat)
  end subroutine

  subroutine plan_pipeline(self, plan, pipeline, in, out, stat)
    class(weft_runtime), intent(in) :: self
    type(weft_plan), intent(inout) :: plan
    type(weft_pipeline), intent(inout) :: pipeline
    type(weft_array), intent(in) :: in, out
    integer, intent(out), optional :: stat
    call weft_check(c_plan_pipeline(self%handle, steps(pipeline), in%handle, out%handle, plan%handle), stat)
  end subroutine

  ! On the planned arrays, or on two others of the same layout.
  subroutine run(self, in, out, stat)
    class(weft_plan), intent(in) :: self
    type(weft_array), intent(in), optional :: in, out
    integer, intent(out), optional :: stat
    call weft_check(c_run(self%handle, handle_of(in), handle_of(out)), stat)
  end subroutine

  subroutine submit(self, job, in, out, stat)
    class(weft_plan), intent(in) :: self
    type(weft_job), intent(inout) :: job
    type(weft_array), intent(in), optional :: in, out
    integer, intent(out), optional :: stat
    call weft_check(c_submit(self%handle, handle_of(in), handle_of(out), job%handle), stat)
  end subroutine

  subroutine destroy_plan(self)
    class(weft_plan), intent(inout) :: self
    call c_plan_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  logical function done(self)
    class(weft_job), intent(in) :: self
    done = c_job_done(self%handle) /= 0
  end function

  ! Also ends the job's life.
  subroutine wait_for_job(self, stat)
    class(weft_job), intent(inout) :: self
    integer, intent(out), optional :: stat
    call weft_check(c_job_wait(self%handle), stat)
    call c_job_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  type(c_ptr) function steps(pipeline)
    class(weft_pipeline), intent(inout) :: pipeline
    if (.not. c_associated(pipeline%handle)) call weft_check(c_pipeline_create(pipeline%handle))
    steps = pipeline%handle
  end function

  subroutine add_fft(self, kind, axes, norm, real_length)
    class(weft_pipeline), intent(inout) :: self
    integer, intent(in) :: kind
    integer, intent(in), optional :: axes(:), norm, real_length
    call weft_check(c_fft(steps(self), kind, size(c_axes(axes)), c_axes(axes), chosen(norm, weft_backward), &
                     int(chosen(real_length, 0), i8)))
  end subroutine

  subroutine add_dct(self, kind, type, axes, norm)
    class(weft_pipeline), intent(inout) :: self
    integer, intent(in) :: kind, type
    integer, intent(in), optional :: axes(:), norm
    call weft_check(c_dct(steps(self), kind, type, size(c_axes(axes)), c_axes(axes), chosen(norm, weft_backward)))
  end subroutine

  subroutine derive(self, axis, spacing, order)
    class(weft_pipeline), intent(inout) :: self
    integer, intent(in) :: axis
    real(c_double), intent(in) :: spacing
    integer, intent(in), optional :: order
    call weft_check(c_derive(steps(self), c_axis(axis), spacing, chosen(order, 1)))
  end subroutine

  subroutine multiply(self, factor, conjugate)
    class(weft_pipeline), intent(inout) :: self
    type(weft_array), intent(in) :: factor
    logical, intent(in), optional :: conjugate
    integer(i4) :: conjugates
    conjugates = 0
    if (present(conjugate)) conjugates = merge(1, 0, conjugate)
    call weft_check(c_multiply(steps(self), factor%handle, conjugates))
  end subroutine

  ! `values` holds one vector for each of `axes`, one after another.
  subroutine multiply_vectors(self, axes, lengths, values, combine)
    class(weft_pipeline), intent(inout) :: self
    integer, intent(in) :: axes(:), lengths(size(axes))
    complex(c_double_complex), intent(in) :: values(:)
    integer, intent(in), optional :: combine
    if (size(values) /= sum(lengths)) error stop "weft: the vectors' lengths do not add up to the number of values"
    call weft_check(c_vectors(steps(self), size(axes), c_axis(axes), int(lengths, i8), values, &
                         chosen(combine, weft_combine_product)))
  end subroutine

  subroutine add_scale(self, factor)
    class(weft_pipeline), intent(inout) :: self
    real(c_double), intent(in) :: factor
    call weft_check(c_scale(steps(self), factor, 0.0_c_double))
  end subroutine

  subroutine take(self, part)
    class(weft_pipeline), intent(inout) :: self
    integer, intent(in) :: part
    call weft_check(c_take(steps(self), part))
  end subroutine

  subroutine reduce(self, statistic, axes)
    class(weft_pipeline), intent(inout) :: self
    integer, intent(in) :: statistic
    integer, intent(in), optional :: axes(:)
    call weft_check(c_reduce(steps(self), statistic, size(c_axes(axes)), c_axes(axes)))
  end subroutine

  subroutine destroy_pipeline(self)
    class(weft_pipeline), intent(inout) :: self
    call c_pipeline_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
end module
