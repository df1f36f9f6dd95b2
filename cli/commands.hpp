// The commands, and what the command line tells each of them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "weft/weft.hpp"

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

/// A job on files. It is a transform if `kind` is set.
struct FileJob {
  RuntimeOptions runtime;
  std::string input;
  std::string kernel;
  std::string output;
  std::optional<Precision> precision;

  std::optional<FftKind> kind;
  FftOptions fft;
  Index real_length = 0;
  bool correlate = false;
  ConvolutionOptions convolution;

  bool stats = false;
  std::string trace;
};

void run_file_job(const FileJob& job);

void print_info(const RuntimeOptions& options);

[[noreturn]] inline void reject(const std::string& message) { throw Error(ErrorCode::invalid_argument, message); }

}  // namespace weft::cli
