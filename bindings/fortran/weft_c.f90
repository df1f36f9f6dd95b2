! The functions of weft.h that the module `weft` calls.
module weft_c
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: i4 = c_int32_t, i8 = c_int64_t

  ! Each is written out, since gfortran loses VALUE in a procedure that takes an abstract interface.
  interface
    subroutine c_runtime_destroy(runtime) bind(c, name="weft_runtime_destroy")
      import
      type(c_ptr), value :: runtime
    end subroutine
    subroutine c_array_destroy(array) bind(c, name="weft_array_destroy")
      import
      type(c_ptr), value :: array
    end subroutine
    subroutine c_plan_destroy(plan) bind(c, name="weft_plan_destroy")
      import
      type(c_ptr), value :: plan
    end subroutine
    subroutine c_job_destroy(job) bind(c, name="weft_job_destroy")
      import
      type(c_ptr), value :: job
    end subroutine
    subroutine c_pipeline_destroy(pipeline) bind(c, name="weft_pipeline_destroy")
      import
      type(c_ptr), value :: pipeline
    end subroutine
    integer(i4) function c_job_done(job) bind(c, name="weft_job_done")
      import
      type(c_ptr), value :: job
    end function
    integer(i4) function c_job_wait(job) bind(c, name="weft_job_wait")
      import
      type(c_ptr), value :: job
    end function
    integer(i4) function c_copy(runtime, from, to) bind(c, name="weft_copy")
      import
      type(c_ptr), value :: runtime, from, to
    end function
    integer(i4) function c_run(plan, in, out) bind(c, name="weft_run")
      import
      type(c_ptr), value :: plan, in, out
    end function
    type(c_ptr) function c_last_error() bind(c, name="weft_last_error")
      import
    end function
    integer(i4) function c_runtime_create(count, gpus, cpus, gpu_memory, host_memory, runtime) &
      bind(c, name="weft_runtime_create")
      import
      integer(i4), value :: count, cpus
      integer(i4), intent(in), optional :: gpus(*)
      integer(i8), value :: gpu_memory, host_memory
      type(c_ptr) :: runtime
    end function
    integer(i4) function c_wrap(data, type, rank, shape, strides, place, array) bind(c, name="weft_array_wrap")
      import
      type(c_ptr), value :: data
      integer(i4), value :: type, rank, place
      integer(i8), intent(in), optional :: shape(*), strides(*)
      type(c_ptr) :: array
    end function
    integer(i4) function c_join(rank, shape, count, pieces, starts, array) bind(c, name="weft_array_join")
      import
      integer(i4), value :: rank, count
      integer(i8), intent(in) :: shape(*), starts(*)
      type(c_ptr), intent(in) :: pieces
      type(c_ptr) :: array
    end function
    integer(i4) function c_propose(rank, shape, own, count, transposed, start, extent) bind(c, name="weft_propose_box")
      import
      integer(i4), value :: rank, own, count, transposed
      integer(i8), intent(in) :: shape(*)
      integer(i8), intent(out) :: start(*), extent(*)
    end function
    integer(i4) function c_spread(runtime, type, rank, shape, axis, array) bind(c, name="weft_array_create_spread")
      import
      type(c_ptr), value :: runtime
      integer(i4), value :: type, rank, axis
      integer(i8), intent(in) :: shape(*)
      type(c_ptr) :: array
    end function
    integer(i4) function c_plan_fft(runtime, kind, in, out, count, axes, norm, plan) bind(c, name="weft_plan_fft")
      import
      type(c_ptr), value :: runtime, in, out
      integer(i4), value :: kind, count, norm
      integer(i8), intent(in) :: axes(*)
      type(c_ptr) :: plan
    end function
    integer(i4) function c_plan_convolution(runtime, kind, in, kernel, out, mode, boundary, count, axes, plan) &
      bind(c, name="weft_plan_convolution")
      import
      type(c_ptr), value :: runtime, in, kernel, out
      integer(i4), value :: kind, mode, boundary, count
      integer(i8), intent(in) :: axes(*)
      type(c_ptr) :: plan
    end function
    integer(i4) function c_plan_pipeline(runtime, pipeline, in, out, plan) bind(c, name="weft_plan_pipeline")
      import
      type(c_ptr), value :: runtime, pipeline, in, out
      type(c_ptr) :: plan
    end function
    integer(i4) function c_submit(plan, in, out, job) bind(c, name="weft_submit")
      import
      type(c_ptr), value :: plan, in, out
      type(c_ptr) :: job
    end function
    integer(i4) function c_pipeline_create(pipeline) bind(c, name="weft_pipeline_create")
      import
      type(c_ptr) :: pipeline
    end function
    integer(i4) function c_fft(pipeline, kind, count, axes, norm, real_length) bind(c, name="weft_pipeline_fft")
      import
      type(c_ptr), value :: pipeline
      integer(i4), value :: kind, count, norm
      integer(i8), intent(in) :: axes(*)
      integer(i8), value :: real_length
    end function
    integer(i4) function c_dct(pipeline, kind, type, count, axes, norm) bind(c, name="weft_pipeline_dct")
      import
      type(c_ptr), value :: pipeline
      integer(i4), value :: kind, type, count, norm
      integer(i8), intent(in) :: axes(*)
    end function
    integer(i4) function c_derive(pipeline, axis, spacing, order) bind(c, name="weft_pipeline_derive")
      import
      type(c_ptr), value :: pipeline
      integer(i8), value :: axis
      real(c_double), value :: spacing
      integer(i4), value :: order
    end function
    integer(i4) function c_multiply(pipeline, factor, conjugate) bind(c, name="weft_pipeline_multiply")
      import
      type(c_ptr), value :: pipeline, factor
      integer(i4), value :: conjugate
    end function
    integer(i4) function c_vectors(pipeline, count, axes, lengths, values, combine) &
      bind(c, name="weft_pipeline_multiply_vectors")
      import
      type(c_ptr), value :: pipeline
      integer(i4), value :: count, combine
      integer(i8), intent(in) :: axes(*), lengths(*)
      complex(c_double_complex), intent(in) :: values(*)
    end function
    integer(i4) function c_scale(pipeline, real, imaginary) bind(c, name="weft_pipeline_scale")
      import
      type(c_ptr), value :: pipeline
      real(c_double), value :: real, imaginary
    end function
    integer(i4) function c_take(pipeline, part) bind(c, name="weft_pipeline_take")
      import
      type(c_ptr), value :: pipeline
      integer(i4), value :: part
    end function
    integer(i4) function c_reduce(pipeline, statistic, count, axes) bind(c, name="weft_pipeline_reduce")
      import
      type(c_ptr), value :: pipeline
      integer(i4), value :: statistic, count
      integer(i8), intent(in) :: axes(*)
    end function
  end interface
end module
