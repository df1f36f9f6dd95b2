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

/// The result keeps the input's memory order, which spares a transposition.
View result_layout(const FileJob& job, const ConstView& in, const ConstView& kernel) {
  const Dims shape = job.kind ? fft_shape(*job.kind, in.shape, job.fft.axes, job.real_length)
                              : convolution_shape(in.shape, kernel.shape, job.convolution);
  const Precision precision = job.precision.value_or(std::max(precision_of(in.type), precision_of(kernel.type)));
  const bool complex = job.kind ? job.kind != FftKind::irfft : is_complex(in.type) || is_complex(kernel.type);
  return {nullptr, complex ? complex_type(precision) : real_type(precision), shape,
          in.strides == c_strides(in.shape) ? c_strides(shape) : fortran_strides(shape)};
}

Plan plan_job(const FileJob& job, const Runtime& runtime, const Input& in, const Input& kernel, const Output& out) {
  if (job.kind) return runtime.plan_fft(*job.kind, in, out, job.fft);
  return job.correlate ? runtime.plan_correlation(in, kernel, out, job.convolution)
                       : runtime.plan_convolution(in, kernel, out, job.convolution);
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

void check_trace_path(const FileJob& job) {
  for (const std::string& other : {job.input, job.kernel, job.output}) {
    std::error_code ignored;
    const auto resolved = [&](const std::string& path) {
      return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
    };
    if (!other.empty() && resolved(other) == resolved(job.trace)) reject("the trace would overwrite " + other);
  }
  check_writable(job.trace, 0);
}

}  // namespace

void run_file_job(const FileJob& job) {
  Stopwatch watch;
  const ConstView in_layout = inspect(job.input);
  const ConstView kernel_layout = job.kind ? ConstView() : inspect(job.kernel);
  const View out_layout = result_layout(job, in_layout, kernel_layout);
  const Index out_bytes = out_layout.shape.product() * static_cast<Index>(size_of(out_layout.type));
  check_format(job.output);
  if (!job.trace.empty()) check_trace_path(job);

  if (job.runtime.dry_run) {
    const Plan plan = plan_job(job, Runtime(job.runtime), in_layout, kernel_layout, out_layout);
    std::cout << "output: " << to_string(out_layout.shape) << ' ' << name_of(out_layout.type) << ", "
              << bytes_text(static_cast<double>(out_bytes)) << '\n'
              << plan.describe();
    print_stats(plan.stats());
    if (!job.trace.empty()) save_text(job.trace, trace_json(plan.stats()));
    return;
  }

  check_writable(job.output, out_bytes);
  const Runtime runtime(job.runtime);
  const Index needed = in_layout.shape.product() * static_cast<Index>(size_of(in_layout.type)) + out_bytes;
  if (const Index free = runtime.info().devices.front().available; needed > free) {
    throw Error(ErrorCode::out_of_memory, "the input and the output need " + std::to_string(needed) +
                                              " bytes of host memory, but only " + std::to_string(free) +
                                              " are available");
  }
  const Array in(in_layout.shape, in_layout.type, in_layout.strides);
  const Array out(out_layout.shape, out_layout.type, out_layout.strides);
  // Planning does not look at the input, so a job that cannot run is refused before that is read.
  const Plan plan = plan_job(job, runtime, in, job.kind ? Array() : load_npy(job.kernel), out);
  const std::string planning = watch.lap();
  load_npy(job.input, in.view());
  const std::string reading = watch.lap();
  plan.run();
  watch.lap();
  save_npy(job.output, out.view());
  const std::string writing = watch.lap();

  if (!job.trace.empty()) save_text(job.trace, trace_json(plan.stats()));
  if (job.stats) {
    std::cout << plan.describe();
    print_stats(plan.stats());
    std::cout << "starting and planning: " << planning << ", reading: " << reading << ", writing: " << writing << '\n';
  }
}

}  // namespace weft::cli
