// The commands, and what the command line tells each of them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "jobs.hpp"

namespace weft::cli {

inline const std::map<std::string, FftKind> kFftKinds{
    {"fft", FftKind::fft}, {"ifft", FftKind::ifft}, {"rfft", FftKind::rfft}, {"irfft", FftKind::irfft}};
inline const std::map<std::string, Norm> kNorms{
    {"backward", Norm::backward}, {"ortho", Norm::ortho}, {"forward", Norm::forward}};
inline const std::map<std::string, Mode> kModes{{"full", Mode::full}, {"same", Mode::same}, {"valid", Mode::valid}};
inline const std::map<std::string, Boundary> kBoundaries{{"zero", Boundary::zero},
                                                         {"nearest", Boundary::nearest},
                                                         {"reflect", Boundary::reflect},
                                                         {"mirror", Boundary::mirror},
                                                         {"wrap", Boundary::wrap}};
inline const std::map<std::string, Precision> kPrecisions{{"single", Precision::float32},
                                                          {"double", Precision::float64}};

/// What all the commands that work on files are told.
struct FileJob {
  RuntimeOptions runtime;
  std::array<std::string, 2> inputs;
  std::array<std::string, 4> outputs;  ///< empty where a result is not wanted
  RawLayout raw;                       ///< of the first input
  std::optional<Precision> precision;
  bool quiet = false;
  bool stats = false;
  std::string trace;
};

struct ShowOptions {
  Dims axes;
  Dims at;
  std::string projection;  ///< "max", "mean" or empty
  Shading shading = Shading::value;
  bool centred = false;
};

/// With scratch files beside the output, unless the job says otherwise.
RuntimeOptions runtime_options(const FileJob& job);
void run_with_progress(const Plan& plan, const FileJob& job, const ArrayInfo& input);
/// Prints and writes what the job's options ask for.
void report_run(const Plan& plan, const FileJob& job);

void show(const FileJob& job, const ShowOptions& options);
void run_file_job(const FileJob& job, const Computation& computation);
void print_info(const RuntimeOptions& options);

[[noreturn]] inline void reject(const std::string& message) { throw Error(ErrorCode::invalid_argument, message); }

}  // namespace weft::cli
