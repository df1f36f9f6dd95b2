#include <cmath>

#include "bench/bench.hpp"
#include "bench/peers.hpp"
#include "bench/timing.hpp"
#include "commands.hpp"

namespace weft::cli::bench {
namespace {

class Comparison {
 public:
  explicit Comparison(const Settings& settings)
      : settings_(settings), runtime_(settings.runtime), memories_(settings.memories) {
    if (const Location first = first_gpu_or_host(runtime_); first != Location::host()) gpu_ = first.number;
    if (memories_.empty())
      memories_ =
          gpu_ < 0 ? std::vector<std::string>{"pageable"} : std::vector<std::string>{"gpu", "pinned", "pageable"};
    const bool needs_gpu = std::count(memories_.begin(), memories_.end(), "pageable") != std::ssize(memories_) ||
                           (!settings.peers.empty() && settings.wants("cufft"));
    if (gpu_ < 0 && needs_gpu) throw Error(ErrorCode::no_device, "GPU memory, pinned memory and cuFFT need a GPU");
  }

  void add(const Case& job) {
    const Reference reference(job);
    Array kernel(job.kind ? Dims{1} : job.kernel, job.in_type());
    fill(runtime_, kernel, Noise::kernel);
    for (const std::string& memory : memories_) add(job, memory, reference, kernel);
  }

  std::vector<Row> rows;

 private:
  [[nodiscard]] Array make(const std::string& memory, const Dims& shape, DType type) const {
    if (memory == "pinned") return Array::pinned(shape, type);
    if (memory == "gpu") return runtime_.make_array(shape, type, Location::gpu(gpu_));
    // From malloc, as a user's array is. Weft's own arrays are on huge pages, which is faster.
    const std::shared_ptr<void> block(std::malloc(shape.product() * size_of(type)), std::free);
    if (!block) throw Error(ErrorCode::out_of_memory, "not enough host memory for an array of " + to_string(shape));
    return {View(block.get(), type, shape), block};
  }

  /// Copies `bytes`, in and out at once, the way that limits a job on this memory.
  struct Ceiling {
    Contender copy;
    Index bytes = 0;
  };

  const Ceiling& ceiling(const std::string& memory) {
    const bool crosses_bus = gpu_ >= 0 && memory != "gpu";
    Ceiling& probe = crosses_bus ? bus_ : within_memory_;
    if (probe.copy) return probe;
    const SystemInfo info = runtime_.info();
    probe.bytes = std::min(info.devices.back().available / 16, Index{1} << (gpu_ < 0 ? 28 : 30));
    if (crosses_bus) {
      probe.copy = make_bus_probe(gpu_, probe.bytes);
      return probe;
    }
    const auto library = gpu_ < 0 ? make_fftw() : make_cufft(gpu_);
    void* from = library->allocate(probe.bytes);
    void* to = library->allocate(probe.bytes);
    library->copy(to, from, probe.bytes)();
    probe.copy = [library, copy = library->copy(from, to, probe.bytes)] {
      copy();
      library->finish();
    };
    return probe;
  }

  void add(const Case& job, const std::string& memory, const Reference& reference, const Array& kernel) {
    const Ceiling& limit = ceiling(memory);
    const Array in = make(memory, job.in_shape(), job.in_type());
    const Array out = job.in_place ? in : make(memory, job.out_shape(), job.out_type());
    double weft_seconds = 0;
    double least_seconds = 0;
    const auto report = [&](const std::string& who, double planning, const Contender& run, double predicted) {
      // What an earlier contender left must not pass for this one's result.
      if (!job.in_place) fill(runtime_, out, Noise::kernel);
      // Other users of the machine move the bus's speed from second to second, so it is measured between the runs.
      std::vector<double> probes;
      const auto between = [&] { probes.push_back(seconds_of(limit.copy)); };
      const bool interleaves = who == "weft" && &limit == &bus_ && predicted > 1e-3;
      const Timing timing =
          time_checked(settings_, runtime_, job, reference, in, out, run, job.in_place || job.kind == FftKind::irfft,
                       interleaves ? between : Contender());
      if (who == "weft") {
        weft_seconds = timing.seconds;
        least_seconds = static_cast<double>(job.in_bytes() + job.out_bytes()) / 2 / static_cast<double>(limit.bytes) *
                        (interleaves ? median(probes) : median_seconds(limit.copy, 3));
      }
      rows.push_back(comparison_row(job.name(), memory, who,
                                    {planning, timing.seconds, predicted, timing.error, least_seconds / timing.seconds,
                                     who == "weft" ? NAN : timing.seconds / weft_seconds}));
    };

    std::optional<Plan> plan;
    const double planning = seconds_of([&] { plan = job.plan(runtime_, in, kernel, out); });
    report("weft", planning, [&] { plan->run(); }, plan->predicted_seconds());
    plan.reset();

    for (const std::string peer : {"cufft", "fftw"}) {
      if (!settings_.wants(peer) || (peer == "cufft" ? gpu_ < 0 : memory != "pageable")) continue;
      Contender run;
      const double peer_planning = seconds_of([&] {
        try {
          run = contend(peer == "cufft" ? make_cufft(gpu_) : make_fftw(), job, in.view(), kernel.view(), out.view());
        } catch (const Error& error) {
          if (error.code() != ErrorCode::out_of_memory) throw;
        }
      });
      if (run) report(peer, peer_planning, run, NAN);
    }
  }

  const Settings& settings_;
  Runtime runtime_;
  std::vector<std::string> memories_;
  int gpu_ = -1;
  Ceiling bus_;
  Ceiling within_memory_;
};

}  // namespace

std::vector<Row> compare(const Settings& settings, const std::vector<Case>& cases) {
  Comparison comparison(settings);
  for (const Case& job : cases) comparison.add(job);
  return comparison.rows;
}

}  // namespace weft::cli::bench
