#include <cmath>

#include "bench/bench.hpp"
#include "bench/peers.hpp"
#include "bench/timing.hpp"

namespace weft::cli::bench {
namespace {

/// The runtimes of a scaling study: the first 1, 2 ... of the GPUs, or of the cores if there is no GPU.
std::vector<RuntimeOptions> ladder(const Settings& settings) {
  RuntimeOptions options = settings.runtime;
  options.sharing = Sharing::even;
  std::vector<RuntimeOptions> steps;
  if (!settings.machine_file.empty()) {
    const MachineModel machine = read_machine(settings.machine_file);
    options.model = machine;
    for (options.model->gpus = 1; options.model->gpus <= machine.gpus; ++options.model->gpus) steps.push_back(options);
    return steps;
  }
  int cores = 0;
  options.gpus.emplace();
  options.cpus = 0;
  for (const DeviceInfo& device : Runtime(settings.runtime).info().devices) {
    if (device.location.kind != Location::Kind::gpu) {
      cores += device.workers;
      continue;
    }
    options.gpus->push_back(device.location.number);
    steps.push_back(options);
  }
  for (int workers = 1; options.gpus->empty() && workers <= cores; ++workers) {
    options.cpus = workers;
    steps.push_back(options);
  }
  return steps;
}

struct Point {
  Timing timing{NAN, NAN};
  double busiest_link = NAN;
  double exchanged = NAN;
};

/// The arrays are spread over the devices, and a transform leaves its result transposed.
Point measure(const Settings& settings, const RuntimeOptions& options, const Case& job) {
  const Runtime runtime(options);
  const bool transposes = job.kind && job.shape.size() > 1 && job.axes().contains(0);
  const bool returns = transposes && job.is_inverse();
  const Array in = runtime.make_spread_array(job.in_shape(), job.in_type(), returns ? 1 : 0);
  const Array out =
      job.in_place ? in : runtime.make_spread_array(job.out_shape(), job.out_type(), transposes && !returns ? 1 : 0);
  const Array kernel(job.kind ? Dims{1} : job.kernel, job.in_type());
  if (!options.model) fill(runtime, kernel, Noise::kernel);
  const Plan plan = job.plan(runtime, in, kernel, out);
  Point point{{plan.predicted_seconds(), NAN}, 0, 0};
  if (!options.model)
    point.timing = time_checked(settings, runtime, job, Reference(job), in, out, [&] { plan.run(); }, job.in_place);
  for (const LinkStats& link : plan.stats().links) {
    point.busiest_link = std::max(point.busiest_link, static_cast<double>(link.bytes));
    point.exchanged += static_cast<double>(link.bytes);
  }
  return point;
}

double cufft_seconds(const Settings& settings, const RuntimeOptions& options, const Case& job) {
  if (options.model || options.gpus->size() < 2 || !settings.wants("cufft")) return NAN;
  const Array input(job.in_shape(), job.in_type());
  fill(Runtime(options), input, Noise::input);
  const Contender run = make_cufft_multi_gpu(job, *options.gpus, input.view().data);
  return run ? median_seconds(run, 5) : NAN;
}

}  // namespace

std::vector<Row> scale(const Settings& settings, const std::vector<Case>& cases) {
  const std::vector<RuntimeOptions> steps = ladder(settings);
  const bool weak = settings.scaling == "weak";
  std::vector<Row> rows;
  for (const Case& base : cases) {
    double rate_per_device = NAN;
    for (Index devices = 1; devices <= std::ssize(steps); ++devices) {
      const RuntimeOptions& options = steps[devices - 1];
      Case job = base;
      if (weak) job.shape[0] *= devices;
      Point point;
      try {
        point = measure(settings, options, job);
      } catch (const Error& error) {
        // Too few devices to hold the arrays leave a row without figures.
        if (error.code() != ErrorCode::out_of_memory && error.code() != ErrorCode::budget_too_small) throw;
      }
      const double rate = job.flops() / point.timing.seconds;
      if (std::isnan(rate_per_device)) rate_per_device = rate / static_cast<double>(devices);
      rows.push_back({{"job", job.name()},
                      {"scaling", weak ? "weak" : "strong"},
                      {"source", options.model ? "predicted" : "measured"},
                      {options.model || !options.gpus->empty() ? "gpus" : "cores", static_cast<double>(devices)},
                      {"run_ms", point.timing.seconds * 1e3},
                      {"gflops", rate / 1e9},
                      {"efficiency", rate / rate_per_device / static_cast<double>(devices)},
                      {"busiest_link_mb", point.busiest_link / 1e6},
                      {"all_links_mb", point.exchanged / 1e6},
                      {"error", point.timing.error},
                      {"cufft_ms", cufft_seconds(settings, options, job) * 1e3}});
    }
  }
  return rows;
}

}  // namespace weft::cli::bench
