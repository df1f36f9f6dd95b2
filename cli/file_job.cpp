#include <chrono>
#include <iostream>
#include <utility>

#include "commands.hpp"
#include "report.hpp"

namespace weft::cli {
namespace {

void check_format(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (extension != ".npy") reject("the format of " + path.string() + " is unknown: its name must end in .npy");
}

ConstView inspect(const std::string& path) {
  const ConstView layout = inspect_npy(path);
  check_format(path);
  return layout;
}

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

}  // namespace

void run_file_job(const FileJob& job, const Computation& computation) {
  std::vector<ConstView> layouts;
  Precision precision = Precision::float32;
  for (const std::string& path : job.inputs) {
    if (!path.empty()) precision = std::max(precision, precision_of(layouts.emplace_back(inspect(path)).type));
  }
  const Runtime runtime(job.runtime);
  std::vector<Array> inputs;
  for (std::size_t index = 0; index < layouts.size(); ++index) inputs.push_back(load_npy(job.inputs[index]));
  std::vector<Array> outputs;
  for (const ConstView& result : computation.results(layouts, job.precision.value_or(precision))) {
    outputs.push_back(job.outputs[outputs.size()].empty() ? Array() : Array(result.shape, result.type));
  }
  const Plan plan = computation.plan(runtime, {inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()});
  plan.run();
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (!job.outputs[index].empty()) save_npy(job.outputs[index], outputs[index].view());
  }
}

}  // namespace weft::cli
