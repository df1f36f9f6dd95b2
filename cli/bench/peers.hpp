// What users run today, timed beside Weft on the same arrays.
#pragma once

#include <functional>

#include "bench/expert.hpp"

namespace weft::cli::bench {

/// Runs the job once and waits for it. Empty if the peer cannot do the job.
using Contender = std::function<void()>;

/// One library's operations on its own kind of memory. Each returns what performs the operation.
class Library {
 public:
  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  virtual ~Library() = default;

  /// Lasts as long as the library.
  virtual void* allocate(Index bytes) = 0;

  /// Unscaled. It may overwrite the input of a real inverse transform, and both arrays while planning.
  virtual Contender transform(const Case& job, void* in, void* out) = 0;
  virtual Contender scale(const Case& job, void* out, double factor) = 0;
  virtual Contender multiply(const Case& forward, void* spectrum, const void* filter) = 0;
  /// By one factor for each position along the job's only axis. Null if the library has no such operation.
  virtual Contender multiply_along(const Case& /*job*/, void* /*spectrum*/, const void* /*factors*/) { return nullptr; }
  virtual Contender reframe(const Framing& framing, DType type, const void* from, void* to) = 0;
  virtual Contender copy(const void* from, void* to, Index bytes) = 0;
  virtual void finish() = 0;
  [[nodiscard]] virtual bool reaches(Location location) const = 0;
};

/// On all cores, with measured plans.
std::shared_ptr<Library> make_fftw();

/// Null in a build without CUDA.
std::shared_ptr<Library> make_cufft(int gpu);

/// The job as it is written on `library`, with plans and the kernel's spectrum made beforehand, and with copies to and
/// from the GPU if it needs them. `kernel` is in host memory.
Contender contend(const std::shared_ptr<Library>& library, const Case& job, const View& in, const View& kernel,
                  const View& out);

/// A complex transform along one axis, a multiplication by `factors`, and the inverse, on arrays that the library
/// reaches.
Contender contend_derivative(const std::shared_ptr<Library>& library, Case job,
                             const std::vector<std::complex<double>>& factors, const View& in, const View& out);

/// Copies `bytes` each way at once between a GPU and pinned memory.
Contender make_bus_probe(int gpu, Index bytes);

/// cuFFT's own multi-GPU transform, in place with its permuted output. Empty where it refuses the job.
Contender make_cufft_multi_gpu(const Case& job, const std::vector<int>& gpus, const void* host_input);

}  // namespace weft::cli::bench
