// Transforms and convolutions across MPI ranks, beside FFTW-MPI.
#include <cmath>
#include <thread>
#include <weft/mpi.hpp>

#include "bench/bench.hpp"
#include "bench/fftw_mpi_peer.hpp"
#include "bench/timing.hpp"
#include "commands.hpp"

namespace weft::cli::bench {
namespace {

/// MPI's life. After a failure it is left running, so that the launcher ends the other ranks.
struct Launch {
  Launch() {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }
};

/// Without spinning, which would take cores from the ranks that are being timed.
void wait_for_all_ranks() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

class Trial {
 public:
  Trial(const Settings& settings, const RuntimeOptions& options, MPI_Comm communicator)
      : settings_(settings), communicator_(communicator), runtime_(mpi::make_runtime(communicator, options)) {
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &ranks_);
  }

  /// A row for each kind of memory, with the efficiency still to be filled in.
  std::vector<Row> time(const Case& job) {
    const Contender fftw = settings_.wants("fftw") ? make_fftw_mpi(runtime_, job, communicator_) : nullptr;
    const Location last = runtime_.info().devices.back().location;
    std::vector<std::string> memories = settings_.memories;
    if (memories.empty()) memories = {last.kind == Location::Kind::gpu ? "gpu" : "pageable"};
    std::vector<Row> rows;
    for (const std::string& memory : memories) {
      if (memory == "gpu" && last.kind != Location::Kind::gpu)
        throw Error(ErrorCode::no_device, "GPU memory needs a GPU");
      rows.push_back(time(job, memory, last, fftw));
    }
    return rows;
  }

 private:
  [[nodiscard]] double over_ranks(MPI_Op operation, double value) const {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, communicator_);
    return value;
  }

  [[nodiscard]] Array part(const Dims& shape, DType type, bool transposed, const std::string& memory,
                           Location gpu) const {
    const Box box = propose_box(shape, rank_, ranks_, transposed);
    const Dims room = box.extent.contains(0) ? Dims{1} : box.extent;
    const Array block = memory == "pinned" ? Array::pinned(room, type)
                                           : runtime_.make_array(room, type, memory == "gpu" ? gpu : Location::host());
    return {mpi::part_of(shape, box.start, View(block.view().data, type, box.extent, {}, block.view().location)),
            std::make_shared<Array>(block)};
  }

  Row time(const Case& job, const std::string& memory, Location gpu, const Contender& fftw) {
    const bool transposes = job.kind && !job.in_place && job.shape.size() > 1 && job.axes().contains(0);
    const Array in = part(job.in_shape(), job.in_type(), transposes && job.is_inverse(), memory, gpu);
    Array out = job.in_place ? in : part(job.out_shape(), job.out_type(), transposes && !job.is_inverse(), memory, gpu);
    if (transposes && !job.is_inverse()) {
      // As FFTW-MPI leaves it, with the first two axes swapped in memory.
      View& view = out.pieces.front().view;
      Dims swapped = view.shape;
      std::swap(swapped[0], swapped[1]);
      view.strides = c_strides(swapped);
      std::swap(view.strides[0], view.strides[1]);
    }
    const Array kernel(job.kind ? Dims{1} : job.kernel, job.in_type());
    fill(runtime_, kernel, Noise::kernel);
    const Plan plan = job.plan(runtime_, in, kernel, out);

    const auto together = [&](const Contender& run) {
      return [this, run] {
        run();
        MPI_Barrier(communicator_);
      };
    };
    const auto start_together = [this] { MPI_Barrier(communicator_); };
    // Every rank must make the same number of runs.
    Settings counted = settings_;
    counted.repeats = settings_.repeats > 0 ? settings_.repeats : 5;
    const Timing own = time_checked(counted, runtime_, job, Reference(job), in, out, together([&] { plan.run(); }),
                                    job.in_place, start_together);
    const double seconds = over_ranks(MPI_MAX, own.seconds);
    const double fftw_seconds =
        fftw ? over_ranks(MPI_MAX, median_seconds(together(fftw), counted.repeats, [&](int) { start_together(); }))
             : NAN;
    double busiest = 0;
    double sent = 0;
    for (const LinkStats& link : plan.stats().links) {
      if (!link.to.starts_with("rank")) continue;
      busiest = std::max(busiest, static_cast<double>(link.bytes));
      sent += static_cast<double>(link.bytes);
    }
    return {{"job", job.name()},
            {"memory", memory},
            {"scaling", settings_.scaling == "weak" ? "weak" : "strong"},
            {"source", "measured"},
            {"ranks", static_cast<double>(ranks_)},
            {"run_ms", seconds * 1e3},
            {"gflops", job.flops() / seconds / 1e9},
            {"efficiency", NAN},
            {"busiest_link_mb", over_ranks(MPI_MAX, busiest) / 1e6},
            {"all_links_mb", over_ranks(MPI_SUM, sent) / 1e6},
            {"error", std::sqrt(over_ranks(MPI_SUM, own.error * own.error))},
            {"fftw_ms", fftw_seconds * 1e3},
            {"weft_speedup", fftw_seconds / seconds}};
  }

  const Settings& settings_;
  MPI_Comm communicator_;
  Runtime runtime_;
  int rank_ = 0;
  int ranks_ = 1;
};

double& number_in(Row& row, const std::string& column) {
  return std::get<double>(std::ranges::find(row, column, &Row::value_type::first)->second);
}

}  // namespace

std::vector<Row> scale_on_ranks(const Settings& settings, const std::vector<Case>& cases) {
  const Launch launch;
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  // While this lives, a rank keeps the devices that it has among all the ranks, however few take part.
  const Runtime everyone = mpi::make_runtime(MPI_COMM_WORLD, settings.runtime);
  RuntimeOptions options = settings.runtime;
  options.gpus.emplace();
  for (const DeviceInfo& device : everyone.info().devices) {
    if (device.location.kind == Location::Kind::gpu) options.gpus->push_back(device.location.number);
  }

  std::vector<Row> rows;
  for (const Case& base : cases) {
    std::vector<std::vector<Row>> by_count;
    for (int count = settings.scaling.empty() ? ranks : 1; count <= ranks;
         count = count == ranks ? count + 1 : std::min(2 * count, ranks)) {
      MPI_Comm some = MPI_COMM_NULL;
      MPI_Comm_split(MPI_COMM_WORLD, rank < count ? 0 : MPI_UNDEFINED, rank, &some);
      Case job = base;
      if (settings.scaling == "weak") job.shape[0] *= count;
      if (rank < count) {
        by_count.push_back(Trial(settings, options, some).time(job));
        MPI_Comm_free(&some);
      }
      wait_for_all_ranks();
    }
    for (std::size_t memory = 0; rank == 0 && memory < by_count.front().size(); ++memory) {
      const auto rate_of = [](Row& row) { return number_in(row, "gflops") / number_in(row, "ranks"); };
      for (std::vector<Row>& trial : by_count) {
        if (!settings.scaling.empty())
          number_in(trial[memory], "efficiency") = rate_of(trial[memory]) / rate_of(by_count.front()[memory]);
        rows.push_back(trial[memory]);
      }
    }
  }
  return rows;
}

}  // namespace weft::cli::bench
