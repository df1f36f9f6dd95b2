/* Weft for C, and for any language that can call C. The C++ headers and the manual say what each job means.
 *
 * Every argument is an integer, a double, a pointer or a flat structure of those. A function that can fail returns a
 * status, and on failure leaves its results alone. A list of axes may be empty, which means all. */
#ifndef WEFT_H
#define WEFT_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  WEFT_OK,
  WEFT_INVALID_ARGUMENT,
  WEFT_NOT_FINITE,
  WEFT_BAD_FILE,
  WEFT_NO_DEVICE,
  WEFT_BUDGET_TOO_SMALL,
  WEFT_OUT_OF_MEMORY,
  WEFT_WRITE_FAILED,
  WEFT_DEVICE_FAILURE,
  WEFT_CANCELLED
};
typedef int32_t weft_status;

/* Of the calling thread's latest failure. It lasts until that thread's next. */
const char* weft_last_error(void);
const char* weft_version(void);
int32_t weft_gpu_count(void);

/* Arrays */

enum {
  WEFT_BOOL,
  WEFT_INT8,
  WEFT_UINT8,
  WEFT_INT16,
  WEFT_UINT16,
  WEFT_INT32,
  WEFT_UINT32,
  WEFT_INT64,
  WEFT_UINT64,
  WEFT_FLOAT16,
  WEFT_FLOAT32,
  WEFT_FLOAT64,
  WEFT_COMPLEX64,
  WEFT_COMPLEX128,
  WEFT_COMPLEX_INT8,
  WEFT_COMPLEX_INT16
};

/* Where an array is. A GPU is CUDA's number, from 0. */
enum { WEFT_HOST = -1, WEFT_PINNED_HOST = -2 };
enum { WEFT_MAX_RANK = 6 };

typedef struct weft_runtime weft_runtime;
typedef struct weft_array weft_array;

/* Describes the caller's memory, which it does not own. Strides count elements; null means packed in C order. */
weft_status weft_array_wrap(void* data, int32_t type, int32_t rank, const int64_t* shape, const int64_t* strides,
                            int32_t place, weft_array** array);
/* One array of pieces that cover it once. `starts` holds the index of each piece's first element, one after another. */
weft_status weft_array_join(int32_t rank, const int64_t* shape, int32_t count, const weft_array* const* pieces,
                            const int64_t* starts, weft_array** array);
/* Each allocates: packed in one place, or in one slab along `axis` for each GPU. */
weft_status weft_array_create(const weft_runtime* runtime, int32_t type, int32_t rank, const int64_t* shape,
                              int32_t place, weft_array** array);
weft_status weft_array_create_spread(const weft_runtime* runtime, int32_t type, int32_t rank, const int64_t* shape,
                                     int32_t axis, weft_array** array);
/* Null is allowed, as for all that destroy. A plan keeps alive the memory that it was planned with. */
void weft_array_destroy(weft_array* array);

typedef struct weft_piece {
  void* data;
  int64_t start[WEFT_MAX_RANK];
  int64_t shape[WEFT_MAX_RANK];
  int64_t strides[WEFT_MAX_RANK];
  int32_t rank;
  int32_t place;
} weft_piece;

int32_t weft_array_piece_count(const weft_array* array);
weft_status weft_array_piece(const weft_array* array, int32_t index, weft_piece* piece);
weft_status weft_copy(const weft_runtime* runtime, const weft_array* from, const weft_array* to);

/* A good box for one of `count` MPI ranks to hold, as `weft::propose_box`. <weft_mpi.h> has the rest. */
weft_status weft_propose_box(int32_t rank, const int64_t* shape, int32_t own, int32_t count, int32_t transposed,
                             int64_t* start, int64_t* extent);

/* The runtime */

/* Negative counts take all the GPUs, and the cores that those leave. A budget of 0 is what is free. */
weft_status weft_runtime_create(int32_t gpu_count, const int32_t* gpus, int32_t cpus, int64_t gpu_memory,
                                int64_t host_memory, weft_runtime** runtime);
/* Its plans keep working. */
void weft_runtime_destroy(weft_runtime* runtime);

/* Plans */

enum { WEFT_FFT, WEFT_IFFT, WEFT_RFFT, WEFT_IRFFT };
enum { WEFT_DCT, WEFT_IDCT, WEFT_DST, WEFT_IDST };
enum { WEFT_NORM_BACKWARD, WEFT_NORM_ORTHO, WEFT_NORM_FORWARD };
enum { WEFT_CONVOLVE, WEFT_CORRELATE };
enum { WEFT_FULL, WEFT_SAME, WEFT_VALID };
enum { WEFT_ZERO, WEFT_NEAREST, WEFT_REFLECT, WEFT_MIRROR, WEFT_WRAP };

typedef struct weft_plan weft_plan;
typedef struct weft_pipeline weft_pipeline;

weft_status weft_plan_fft(const weft_runtime* runtime, int32_t kind, const weft_array* in, const weft_array* out,
                          int32_t axis_count, const int64_t* axes, int32_t norm, weft_plan** plan);
weft_status weft_plan_convolution(const weft_runtime* runtime, int32_t kind, const weft_array* in,
                                  const weft_array* kernel, const weft_array* out, int32_t mode, int32_t boundary,
                                  int32_t axis_count, const int64_t* axes, weft_plan** plan);
weft_status weft_plan_derivative(const weft_runtime* runtime, const weft_array* in, const weft_array* out, int64_t axis,
                                 double spacing, int32_t order, weft_plan** plan);
weft_status weft_plan_deconvolution(const weft_runtime* runtime, const weft_array* in, const weft_array* psf,
                                    const weft_array* out, int64_t iterations, int32_t boundary, weft_plan** plan);
/* `best`, `mean` and `variance` may be null. */
weft_status weft_plan_match(const weft_runtime* runtime, const weft_array* in, const weft_array* templates,
                            const weft_array* score, const weft_array* best, const weft_array* mean,
                            const weft_array* variance, int32_t normalize, weft_plan** plan);
weft_status weft_plan_pipeline(const weft_runtime* runtime, const weft_pipeline* pipeline, const weft_array* in,
                               const weft_array* out, weft_plan** plan);
void weft_plan_destroy(weft_plan* plan);

/* The passes and their boxes, in words that last as long as the plan. */
const char* weft_plan_describe(const weft_plan* plan);

/* Running. `in` and `out` are both null for the planned arrays, or else others of the same layout. */

typedef struct weft_job weft_job;

weft_status weft_run(const weft_plan* plan, const weft_array* in, const weft_array* out);
/* The same by the addresses of the first elements, for arrays in one piece. */
weft_status weft_run_at(const weft_plan* plan, const void* in, void* out);
weft_status weft_submit(const weft_plan* plan, const weft_array* in, const weft_array* out, weft_job** job);
/* After the work on a cudaStream_t of GPU `gpu`, and before what is put on it once this has returned. */
weft_status weft_submit_on_stream(const weft_plan* plan, const weft_array* in, const weft_array* out, int32_t gpu,
                                  void* stream, weft_job** job);
int32_t weft_job_done(const weft_job* job);
void weft_job_cancel(const weft_job* job);
/* Returns the run's own status. */
weft_status weft_job_wait(weft_job* job);
/* Waits first. */
void weft_job_destroy(weft_job* job);

/* Pipelines. Each function appends a step, whose faults show when it is planned. */

enum { WEFT_MAGNITUDE, WEFT_POWER, WEFT_PHASE, WEFT_REAL, WEFT_IMAGINARY, WEFT_CONJUGATE };
enum { WEFT_SUM, WEFT_MEAN, WEFT_VARIANCE, WEFT_MINIMUM, WEFT_MAXIMUM, WEFT_INDEX_OF_MAXIMUM };
enum { WEFT_COMBINE_PRODUCT, WEFT_COMBINE_SUM, WEFT_COMBINE_INVERSE_SUM };

weft_status weft_pipeline_create(weft_pipeline** pipeline);
void weft_pipeline_destroy(weft_pipeline* pipeline);

/* `real_length` is that of WEFT_IRFFT's last axis; 0 for 2 * (bins - 1). */
weft_status weft_pipeline_fft(weft_pipeline* pipeline, int32_t kind, int32_t axis_count, const int64_t* axes,
                              int32_t norm, int64_t real_length);
weft_status weft_pipeline_dct(weft_pipeline* pipeline, int32_t kind, int32_t type, int32_t axis_count,
                              const int64_t* axes, int32_t norm);
weft_status weft_pipeline_convolve(weft_pipeline* pipeline, int32_t kind, const weft_array* kernel, int32_t mode,
                                   int32_t boundary, int32_t axis_count, const int64_t* axes);
weft_status weft_pipeline_derive(weft_pipeline* pipeline, int64_t axis, double spacing, int32_t order);
weft_status weft_pipeline_resample(weft_pipeline* pipeline, int64_t axis, int64_t length);
weft_status weft_pipeline_multiply(weft_pipeline* pipeline, const weft_array* factor, int32_t conjugate);
/* `values` holds the vectors one after another, as pairs of real and imaginary parts. */
weft_status weft_pipeline_multiply_vectors(weft_pipeline* pipeline, int32_t count, const int64_t* axes,
                                           const int64_t* lengths, const double* values, int32_t combine);
weft_status weft_pipeline_scale(weft_pipeline* pipeline, double real, double imaginary);
/* `start` may be null. */
weft_status weft_pipeline_pad(weft_pipeline* pipeline, int32_t rank, const int64_t* shape, const int64_t* start);
weft_status weft_pipeline_crop(weft_pipeline* pipeline, int32_t rank, const int64_t* shape, const int64_t* start);
weft_status weft_pipeline_shift(weft_pipeline* pipeline, int32_t rank, const int64_t* amounts);
weft_status weft_pipeline_interbin(weft_pipeline* pipeline, int64_t axis);
weft_status weft_pipeline_take(weft_pipeline* pipeline, int32_t part);
weft_status weft_pipeline_with_imaginary(weft_pipeline* pipeline, const weft_array* parts);
weft_status weft_pipeline_imaginary_to(weft_pipeline* pipeline, const weft_array* parts);
weft_status weft_pipeline_reduce(weft_pipeline* pipeline, int32_t statistic, int32_t axis_count, const int64_t* axes);

/* Fills `out` from `in` for one box; on a GPU, by work on `stream`. Anything but 0 fails the run. */
typedef int32_t (*weft_codelet)(const weft_piece* in, const weft_piece* out, void* stream, void* context);
/* Either function may be null. Here an empty list of whole axes means none. */
weft_status weft_pipeline_apply(weft_pipeline* pipeline, int32_t in_type, int32_t out_type, int32_t axis_count,
                                const int64_t* whole_axes, weft_codelet cpu, weft_codelet gpu, void* context);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
