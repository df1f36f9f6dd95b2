/* Each part of the C interface, from C. */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

#define CHECK(condition)                                                           \
  if (!(condition)) {                                                              \
    fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, weft_last_error()); \
    exit(1);                                                                       \
  }
#define OK(call) CHECK((call) == WEFT_OK)
#define NEAR(a, b) CHECK(fabs(creal((a) - (b))) + fabs(cimag((a) - (b))) < 1e-10)

static weft_array* line_of(void* data, int32_t type, int64_t length) {
  weft_array* array = NULL;
  OK(weft_array_wrap(data, type, 1, &length, NULL, WEFT_HOST, &array));
  return array;
}

/* As fftw_plan_many_dft would take two interleaved lines. */
static void strided_batch(const weft_runtime* runtime) {
  double complex first[8] = {1, 5, 2, 0, 3, 0, 4, 0};
  double complex second[8] = {0, 0, 0, 1};
  double complex spectra[2][4];
  const int64_t shape[] = {2, 4};
  const int64_t strides[] = {1, 2};
  const int64_t axis = 1;
  weft_array* in = NULL;
  weft_array* out = NULL;
  weft_plan* plan = NULL;
  weft_job* job = NULL;
  OK(weft_array_wrap(first, WEFT_COMPLEX128, 2, shape, strides, WEFT_HOST, &in));
  OK(weft_array_wrap(spectra, WEFT_COMPLEX128, 2, shape, NULL, WEFT_HOST, &out));
  OK(weft_plan_fft(runtime, WEFT_FFT, in, out, 1, &axis, WEFT_NORM_BACKWARD, &plan));
  weft_array_destroy(in);
  weft_array_destroy(out);
  CHECK(strstr(weft_plan_describe(plan), "axis 1"));
  OK(weft_submit(plan, NULL, NULL, &job));
  OK(weft_job_wait(job));
  CHECK(weft_job_done(job));
  weft_job_destroy(job);
  NEAR(spectra[0][1], -2 + 2 * I);
  NEAR(spectra[1][3], 5);
  OK(weft_run_at(plan, second, spectra));
  NEAR(spectra[1][1], -I);
  weft_plan_destroy(plan);
}

static void convolution_into_a_spread_array(const weft_runtime* runtime) {
  double values[] = {1, 2, 3, 4};
  double taps[] = {1, 10, 100, 1000, 10000};
  const int64_t length = 4;
  weft_array* in = line_of(values, WEFT_FLOAT64, length);
  weft_array* kernel = line_of(taps, WEFT_FLOAT64, 5);
  weft_array* out = NULL;
  weft_plan* plan = NULL;
  weft_piece piece;
  OK(weft_array_create_spread(runtime, WEFT_FLOAT64, 1, &length, 0, &out));
  OK(weft_array_piece(out, 0, &piece));
  CHECK(piece.rank == 1 && piece.start[0] == 0 && weft_array_piece_count(out) >= 1);
  OK(weft_plan_convolution(runtime, WEFT_CONVOLVE, in, kernel, out, WEFT_SAME, WEFT_WRAP, 0, NULL, &plan));
  OK(weft_run(plan, NULL, NULL));
  OK(weft_copy(runtime, out, in));
  NEAR(values[0] / 34123, 1);
  values[2] = NAN;
  CHECK(weft_run(plan, in, out) == WEFT_NOT_FINITE && strstr(weft_last_error(), "index 2"));
  weft_plan_destroy(plan);
  weft_array_destroy(in);
  weft_array_destroy(kernel);
  weft_array_destroy(out);
}

static int32_t add_offset(const weft_piece* in, const weft_piece* out, void* stream, void* offset) {
  for (int64_t i = 0; i < in->shape[0]; ++i)
    ((double*)out->data)[i * out->strides[0]] = ((const double*)in->data)[i * in->strides[0]] + *(double*)offset;
  return stream != NULL;
}

static void pipeline_with_a_codelet(const weft_runtime* runtime) {
  double values[] = {1, 2, 3, 4};
  double offset = 0.5;
  double total = 0;
  weft_array* in = line_of(values, WEFT_FLOAT64, 4);
  weft_array* out = line_of(&total, WEFT_FLOAT64, 1);
  weft_pipeline* pipeline = NULL;
  weft_plan* plan = NULL;
  OK(weft_pipeline_create(&pipeline));
  OK(weft_pipeline_fft(pipeline, WEFT_FFT, 0, NULL, WEFT_NORM_ORTHO, 0));
  OK(weft_pipeline_take(pipeline, WEFT_POWER));
  OK(weft_pipeline_apply(pipeline, WEFT_FLOAT64, WEFT_FLOAT64, 0, NULL, add_offset, NULL, &offset));
  OK(weft_pipeline_reduce(pipeline, WEFT_SUM, 0, NULL));
  OK(weft_plan_pipeline(runtime, pipeline, in, out, &plan));
  weft_pipeline_destroy(pipeline);
  OK(weft_run(plan, NULL, NULL));
  NEAR(total, 30 + 4 * offset);
  weft_plan_destroy(plan);
  weft_array_destroy(in);
  weft_array_destroy(out);
}

static void wrong_calls(const weft_runtime* runtime) {
  double value = 0;
  weft_array* real = line_of(&value, WEFT_FLOAT64, 1);
  weft_plan* plan = NULL;
  CHECK(weft_plan_fft(runtime, WEFT_FFT, real, NULL, 0, NULL, 0, &plan) == WEFT_INVALID_ARGUMENT);
  CHECK(strstr(weft_last_error(), "null"));
  CHECK(weft_plan_fft(runtime, 99, real, real, 0, NULL, 0, &plan) == WEFT_INVALID_ARGUMENT);
  CHECK(weft_plan_fft(runtime, WEFT_FFT, real, real, 0, NULL, 0, &plan) == WEFT_INVALID_ARGUMENT);
  CHECK(plan == NULL && strstr(weft_last_error(), "complex"));
  weft_array_destroy(real);
}

int main(void) {
  weft_runtime* runtime = NULL;
  OK(weft_runtime_create(-1, NULL, -1, 0, 0, &runtime));
  strided_batch(runtime);
  convolution_into_a_spread_array(runtime);
  pipeline_with_a_codelet(runtime);
  wrong_calls(runtime);
  weft_runtime_destroy(runtime);
  return 0;
}
