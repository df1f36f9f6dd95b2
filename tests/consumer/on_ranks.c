/* A transform of ones across ranks. With an argument, it starts MPI at too low a level and prints Weft's answer. */
#include <stdio.h>
#include <weft_mpi.h>

enum { kRows = 5, kColumns = 4 };

static weft_array* part_of(double* data, int transposed, int64_t* start) {
  const int64_t shape[] = {kRows, kColumns};
  int64_t extent[2];
  int rank = 0;
  int ranks = 0;
  weft_array* piece = NULL;
  weft_array* part = NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  weft_propose_box(2, shape, rank, ranks, transposed, start, extent);
  weft_array_wrap(data, WEFT_COMPLEX128, 2, extent, NULL, WEFT_HOST, &piece);
  weft_array_join(2, shape, 1, (const weft_array* const*)&piece, start, &part);
  weft_array_destroy(piece);
  return part;
}

static int transforms_ones(const weft_runtime* runtime) {
  double field[2 * kRows * kColumns] = {0};
  double spectrum[2 * kRows * kColumns] = {-1};
  int64_t start[2];
  weft_array* in = part_of(field, 0, start);
  weft_array* out = part_of(spectrum, 1, start);
  weft_plan* plan = NULL;
  for (int i = 0; i < kRows * kColumns; ++i) field[2 * i] = 1;
  if (weft_plan_fft(runtime, WEFT_FFT, in, out, 0, NULL, WEFT_NORM_BACKWARD, &plan) ||
      weft_run_at(plan, field, spectrum))
    puts(weft_last_error());
  weft_plan_destroy(plan);
  weft_array_destroy(in);
  weft_array_destroy(out);
  const double error = spectrum[0] - (start[1] == 0 ? kRows * kColumns : 0);
  return error * error < 1e-20;
}

int main(int count, char** arguments) {
  int level = 0;
  int is_right = count > 1;
  weft_runtime* runtime = NULL;
  MPI_Init_thread(&count, &arguments, count > 1 ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &level);
  /* The second round starts Weft again, and its runtime outlives MPI. */
  for (int round = 0; round < 2; ++round) {
    weft_runtime_destroy(runtime);
    if (weft_runtime_create_mpi(MPI_COMM_WORLD, -1, NULL, -1, 0, 0, &runtime)) {
      puts(weft_last_error());
    } else {
      is_right = transforms_ones(runtime) && (round == 0 || is_right);
    }
  }
  MPI_Finalize();
  weft_runtime_destroy(runtime);
  return !is_right;
}
