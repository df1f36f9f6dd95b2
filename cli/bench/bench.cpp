#include "bench/bench.hpp"

#include <cmath>

#include "bench/timing.hpp"
#include "commands.hpp"
#include "report.hpp"
#include "values.hpp"

namespace weft::cli::bench {
namespace {

Case case_for(const Settings& settings, const std::string& name, const std::string& shapes) {
  Case job = with_shapes(settings.base, shapes);
  if (name != "convolve") job.kind = kFftKinds.at(name);
  job.check();
  return job;
}

std::vector<Case> cases_for(const Settings& settings) {
  std::vector<Case> cases = random_cases(settings.random_cases, settings.seed);
  for (const std::string& shapes : settings.shapes) cases.push_back(case_for(settings, settings.job, shapes));
  if (!cases.empty()) return cases;
  if (settings.job != "convolve")
    cases.push_back(case_for(settings, settings.job.empty() ? "fft" : settings.job, "256x256x256"));
  if (settings.job.empty() || settings.job == "convolve")
    cases.push_back(case_for(settings, "convolve", "2048x2048:31x31"));
  return cases;
}

bool is_launched_as_rank() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

void print_rows(const std::vector<Row>& rows) {
  std::vector<std::vector<std::string>> table(1);
  for (const auto& [name, value] : rows.front()) table.front().push_back(name);
  for (const Row& row : rows) {
    std::vector<std::string>& cells = table.emplace_back();
    for (const auto& [name, value] : row) {
      const double* number = std::get_if<double>(&value);
      cells.push_back(number == nullptr                ? std::get<std::string>(value)
                      : std::isnan(*number)            ? "-"
                      : *number == std::round(*number) ? std::to_string(std::llround(*number))
                                                       : number_text(*number));
    }
  }
  print_table(table);
}

}  // namespace

Case with_shapes(Case job, const std::string& shapes) {
  const std::size_t colon = shapes.find(':');
  job.shape = parse_dims(shapes.substr(0, colon), 'x', "a shape");
  if (colon != std::string::npos) job.kernel = parse_dims(shapes.substr(colon + 1), 'x', "a kernel");
  return job;
}

Location first_gpu_or_host(const Runtime& runtime) {
  for (const DeviceInfo& device : runtime.info().devices) {
    if (device.location.kind == Location::Kind::gpu) return device.location;
  }
  return Location::host();
}

Row comparison_row(const std::string& job, const std::string& memory, const std::string& library,
                   const Measures& measures) {
  return {{"job", job},
          {"memory", memory},
          {"library", library},
          {"plan_ms", measures.planning * 1e3},
          {"run_ms", measures.run * 1e3},
          {"predicted_ms", measures.predicted * 1e3},
          {"error", measures.error},
          {"of_ceiling", measures.of_ceiling},
          {"weft_speedup", measures.speedup}};
}

Timing time_checked(const Settings& settings, const Runtime& runtime, const Case& job, const Reference& reference,
                    const Output& in, const Input& out, const std::function<void()>& run, bool overwrites_input,
                    const std::function<void()>& between_runs) {
  // Each run on its own result multiplies the values by the root of N, or divides them by it.
  const int runs_in_range = std::max(200 / static_cast<int>(std::log2(job.points()) + 1), 1);
  Timing timing;
  timing.seconds = median_seconds(run, settings.repeats, [&](int number) {
    if (number == 1) timing.error = reference.error_of(runtime, out);
    if (number == 0 || (overwrites_input && number % runs_in_range == 0)) fill(runtime, in, Noise::input);
    if (between_runs) between_runs();
  });
  return timing;
}

void run(const Settings& settings) {
  const bool is_pipeline = !settings.job.empty() && settings.job != "convolve" && !kFftKinds.contains(settings.job);
  const bool scales = !settings.scaling.empty() || !settings.machine_file.empty();
  if (is_pipeline && (scales || settings.random_cases > 0))
    reject("--scaling, --machine and --random are for transforms and convolutions");
  const bool has_ranks = is_launched_as_rank();
  if (has_ranks && (is_pipeline || !settings.machine_file.empty()))
    reject("across ranks, the benchmarks are of transforms and convolutions on the real machines");
  const std::vector<Row> rows = is_pipeline ? time_pipelines(settings)
                                            : (has_ranks ? scale_on_ranks
                                               : scales  ? scale
                                                         : compare)(settings, cases_for(settings));
  if (!rows.empty()) (settings.json ? print_json : print_rows)(rows);
}

}  // namespace weft::cli::bench
