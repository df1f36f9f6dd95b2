#include "bench/fftw_mpi_peer.hpp"

#include <fftw3-mpi.h>

#include "bench/reference.hpp"

namespace weft::cli::bench {

Contender make_fftw_mpi(const Runtime& runtime, const Case& job, MPI_Comm communicator) {
  const int rank = job.shape.size();
  if ((job.kind != FftKind::fft && job.kind != FftKind::ifft) || rank < 2 || job.axes().size() < rank) return nullptr;
  const auto make = [&]<class Pair>(Pair* /*type*/, auto start_threads, auto start, auto set_threads, auto local_size,
                                    auto plan_dft, auto execute, auto destroy) -> Contender {
    start_threads();
    start();
    set_threads(runtime.info().cores);
    const std::vector<std::ptrdiff_t> shape(job.shape.begin(), job.shape.end());
    std::ptrdiff_t unused = 0;
    const Dims count{
        std::max<Index>(local_size(rank, shape.data(), communicator, &unused, &unused, &unused, &unused), 1)};
    const Array in(count, job.in_type());
    const Array out = job.in_place ? in : Array(count, job.in_type());
    auto* made = plan_dft(rank, shape.data(), static_cast<Pair*>(in.view().data), static_cast<Pair*>(out.view().data),
                          communicator, job.is_inverse() ? FFTW_BACKWARD : FFTW_FORWARD,
                          FFTW_MEASURE | (job.in_place       ? 0
                                          : job.is_inverse() ? FFTW_MPI_TRANSPOSED_IN
                                                             : FFTW_MPI_TRANSPOSED_OUT));
    if (made == nullptr) return nullptr;
    fill(runtime, in, Noise::input);
    return [execute, arrays = std::pair(in, out),
            plan = std::shared_ptr<std::remove_pointer_t<decltype(made)>>(made, destroy)] { execute(plan.get()); };
  };
  if (job.precision == Precision::float32) {
    return make(static_cast<fftwf_complex*>(nullptr), fftwf_init_threads, fftwf_mpi_init, fftwf_plan_with_nthreads,
                fftwf_mpi_local_size_transposed, fftwf_mpi_plan_dft, fftwf_execute, fftwf_destroy_plan);
  }
  return make(static_cast<fftw_complex*>(nullptr), fftw_init_threads, fftw_mpi_init, fftw_plan_with_nthreads,
              fftw_mpi_local_size_transposed, fftw_mpi_plan_dft, fftw_execute, fftw_destroy_plan);
}

}  // namespace weft::cli::bench
