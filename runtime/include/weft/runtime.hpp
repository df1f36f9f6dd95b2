#pragma once

#include <filesystem>
#include <optional>

#include "weft/array.hpp"
#include "weft/jobs.hpp"
#include "weft/pipeline.hpp"
#include "weft/plan.hpp"
#include "weft/ranks.hpp"
#include "weft/stream.hpp"

namespace weft {

namespace detail {
struct RuntimeState;
}

/// An imagined machine of equal GPUs, on which plans can be made and priced but not run. Rates are for one second.
struct MachineModel {
  int gpus = 1;
  Index memory = 0;             ///< bytes on each GPU
  double memory_bandwidth = 0;  ///< bytes, from the data sheet
  double single_flops = 0;      ///< likewise
  double double_flops = 0;      ///< likewise
  Index shared_memory = 0;      ///< the most bytes for one block
  double host_link = 0;         ///< bytes each way between the host and one GPU
  double peer_link = 0;         ///< bytes each way between one GPU and all the others; 0 goes through the host
};

/// How a job on host arrays is divided among the devices.
enum class Sharing {
  fastest,  ///< among those that shorten it, which may be one
  even,     ///< equally among all, for scaling studies and tests
};

struct RuntimeOptions {
  std::optional<std::vector<int>> gpus = {};  ///< by CUDA's numbers; unset for all, empty for none
  std::optional<int> cpus = {};               ///< CPU workers; unset for the cores that each job's GPUs leave
  Index gpu_memory = 0;   ///< bytes that the runtime's plans and arrays may hold on each GPU; 0 for what is free
  Index host_memory = 0;  ///< bytes that its plans may hold on the host; 0 for three quarters of what is free
  /// For what a plan on files cannot hold in memory; empty for the temporary folder.
  std::filesystem::path scratch_folder = {};
  Sharing sharing = Sharing::fastest;
  bool fused_kernels = true;  ///< false leaves every transform to cuFFT and FFTW

  /// Plans only describe themselves. Nothing is allocated or read, so views may have null data.
  bool dry_run = false;
  std::optional<MachineModel> model = {};  ///< plan for this instead of the real machine; implies `dry_run`
};

struct DeviceInfo {
  std::string name;  ///< as in Stats
  std::string model;
  Location location;
  int workers = 0;
  Index memory = 0;
  Index available = 0;  ///< for new plans
  Index held = 0;       ///< by this runtime's plans and arrays
  int numa_node = 0;
  double upload_rate = 0;  ///< bytes a second from pinned host memory; 0 for the host itself
  double download_rate = 0;
};

struct SystemInfo {
  std::string versions;
  int packages = 0;
  int numa_nodes = 0;
  int cores = 0;            ///< that this process may use
  int staging_threads = 0;  ///< for each GPU
  std::vector<DeviceInfo> devices;
};

/// The devices and budgets on which plans run. All its functions may be called from any thread. While one runtime
/// exists, another in the same process can use only devices that the first has.
///
/// Planning reads the arrays' shapes and addresses, and a kernel's values, but never touches the input or the output.
/// The output's type sets the precision, and the input may have any type. The output may overlap the input.
class Runtime {
 public:
  explicit Runtime(const RuntimeOptions& options = {});
  /// One of several that share their jobs. `mpi::make_runtime` in <weft/mpi.hpp> calls it.
  Runtime(const RuntimeOptions& options, std::shared_ptr<Ranks> ranks);

  [[nodiscard]] Plan plan_fft(FftKind kind, const Input& in, const Output& out, const FftOptions& options = {}) const;

  /// The plan keeps the kernel's spectrum, so the kernel need not outlive the call.
  [[nodiscard]] Plan plan_convolution(const Input& in, const Input& kernel, const Output& out,
                                      const ConvolutionOptions& options = {}) const;
  [[nodiscard]] Plan plan_convolution(const Input& in, const KernelSpectrum& kernel, const Output& out,
                                      const ConvolutionOptions& options = {}) const;

  /// Convolution with the reversed conjugate of the kernel.
  [[nodiscard]] Plan plan_correlation(const Input& in, const Input& kernel, const Output& out,
                                      const ConvolutionOptions& options = {}) const;
  [[nodiscard]] Plan plan_correlation(const Input& in, const KernelSpectrum& kernel, const Output& out,
                                      const ConvolutionOptions& options = {}) const;

  /// An integer output takes its precision from the input.
  [[nodiscard]] Plan plan(const Pipeline& pipeline, const Input& in, const Output& out) const;
  [[nodiscard]] Plan plan_derivative(const Input& in, const Output& out, const DerivativeOptions& options = {}) const;
  /// Richardson-Lucy, with the PSF scaled to sum 1. The plan keeps the PSF's spectra.
  [[nodiscard]] Plan plan_deconvolution(const Input& in, const Input& psf, const Output& out,
                                        const DeconvolutionOptions& options = {}) const;
  /// Correlates the input with each template of a bank, in mode `same` with a zero boundary. The bank's first axis
  /// counts them. Each run reads it, so it must outlive the plan.
  [[nodiscard]] Plan plan_match(const Input& in, const ConstView& templates, const MatchOutputs& out,
                                const MatchOptions& options = {}) const;

  /// Plans, and starts the stream. Each frame goes to the next GPU in turn.
  Stream stream(const Pipeline& pipeline, const StreamOptions& options) const;

  /// A packed array in one place. On a GPU it counts against the budget.
  [[nodiscard]] Array make_array(const Dims& shape, DType type, Location location) const;

  /// An array cut along `axis` in one slab for each GPU; in host memory if there is none.
  [[nodiscard]] Array make_spread_array(const Dims& shape, DType type, int axis = 0) const;

  /// Copies between arrays of one shape and type that do not overlap, wherever they lie.
  void copy(const Input& from, const Output& to) const;

  [[nodiscard]] SystemInfo info() const;

 private:
  std::shared_ptr<detail::RuntimeState> state_;
};

/// A good box for one of `ranks` to hold: a slab, or a pencil if there are more ranks than planes. It may be empty.
/// A transform from that layout to the `transposed` one needs the fewest exchanges.
Box propose_box(const Dims& shape, int rank, int ranks, bool transposed = false);

/// The GPUs that this process can see. 0 in a build without CUDA.
int gpu_count();

const char* version();

}  // namespace weft
