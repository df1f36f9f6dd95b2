#pragma once

#include <stdexcept>
#include <string>

namespace weft {

enum class ErrorCode {
  invalid_argument,  ///< a wrong shape, axis, type or option
  not_finite,        ///< a NaN or an infinity in a convolution's input
  bad_file,          ///< an input file that is missing, damaged or of an unknown kind
  no_device,         ///< a GPU or a core that was asked for is not there
  budget_too_small,  ///< no way of cutting the job fits the memory budget
  out_of_memory,
  write_failed,
  device_failure,  ///< CUDA, cuFFT, FFTW or StarPU reported a fault
  cancelled,
};

/// The one exception that Weft throws. `what()` names the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace weft
