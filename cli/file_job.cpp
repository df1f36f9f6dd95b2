// Runs a computation from files to files.
#include <chrono>
#include <iostream>
#include <set>
#include <utility>

#include "commands.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

class Stopwatch {
 public:
  /// The time since the last lap.
  std::string lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return seconds_text(std::chrono::duration<double>(last_ - before).count());
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

fs::path resolved(const std::string& name) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path_of(name)), ignored);
}

/// With the dataset of an HDF5 file.
std::string identity_of(const std::string& name) {
  const std::string dataset = name.substr(path_of(name).string().size());
  return resolved(name).string() +
         (fs::path("/") / (dataset.size() < 2 ? "data" : dataset.substr(1))).lexically_normal().string();
}

void check_names(const FileJob& job) {
  std::set<std::string> outputs;
  for (const std::string& name : job.outputs) {
    if (!name.empty() && !outputs.insert(identity_of(name)).second) reject("two results would be written to " + name);
  }
  if (job.trace.empty()) return;
  std::vector<std::string> others(job.inputs.begin(), job.inputs.end());
  others.append_range(job.outputs);
  for (const std::string& other : others) {
    if (!other.empty() && resolved(other) == resolved(job.trace)) reject("the trace would overwrite " + other);
  }
  check_writable(job.trace);
}

}  // namespace

RuntimeOptions runtime_options(const FileJob& job) {
  RuntimeOptions options = job.runtime;
  // The temporary folder is often small, or is itself memory.
  if (options.scratch_folder.empty()) options.scratch_folder = resolved(job.outputs[0]).parent_path();
  return options;
}

void run_with_progress(const Plan& plan, const FileJob& job, const ArrayInfo& input) {
  Job run = plan.submit();
  if (!job.quiet)
    show_progress(run, static_cast<double>(input.shape.product()) * static_cast<double>(size_of(input.type)));
  run.wait();
}

void report_run(const Plan& plan, const FileJob& job) {
  if (!job.trace.empty()) save_text(job.trace, trace_json(plan.stats()));
  if (!job.stats && !job.runtime.dry_run) return;
  std::cout << plan.describe();
  print_stats(plan.stats());
}

void run_file_job(const FileJob& job, const Computation& computation) {
  Stopwatch watch;
  check_names(job);
  const RuntimeOptions options = runtime_options(job);
  std::vector<ArrayFile> inputs;
  Precision precision = Precision::float32;
  for (const std::string& name : job.inputs) {
    if (name.empty()) continue;
    inputs.push_back(ArrayFile::open(name, {inputs.empty() ? job.raw : RawLayout{}, options.scratch_folder}));
    // Typed numbers have no precision of their own, so a table of taps takes the input's.
    if (inputs.size() == 1 || !inputs.back().info().is_table)
      precision = std::max(precision, precision_of(inputs.back().info().type));
  }
  const Task task = computation(inputs, job.precision.value_or(precision));

  std::vector<ArrayInfo> results = task.results;
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!job.outputs.at(index).empty()) results[index] = storable(job.outputs.at(index), results[index]);
  }
  std::vector<ArrayFile> files;
  std::vector<Output> outputs(results.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    const ArrayInfo& info = results[index];
    if (job.outputs.at(index).empty()) continue;
    outputs[index] = options.dry_run ? View(nullptr, info.type, info.shape, info.strides(), Location::file())
                                     : files.emplace_back(ArrayFile::create(job.outputs.at(index), info)).view();
  }
  const Plan plan = task.plan(Runtime(options), outputs);
  if (options.dry_run) {
    const ArrayInfo& info = results.front();
    std::cout << "output: " << to_string(info.shape) << ' ' << name_of(info.type) << ", "
              << bytes_text(static_cast<double>(info.shape.product()) * static_cast<double>(size_of(info.type)))
              << '\n';
    return report_run(plan, job);
  }
  const std::string planning = watch.lap();
  run_with_progress(plan, job, inputs.front().info());
  watch.lap();
  for (const ArrayFile& file : files) file.commit();
  report_run(plan, job);
  if (job.stats) std::cout << "starting and planning: " << planning << ", finishing the files: " << watch.lap() << '\n';
}

}  // namespace weft::cli
