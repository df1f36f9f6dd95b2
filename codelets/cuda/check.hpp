#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "weft/error.hpp"

namespace weft::cuda {

/// `action` completes "cannot ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that the host program does not meet our error
  throw Error(status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::device_failure,
              std::string("cannot ") + action + ": " + cudaGetErrorString(status));
}

}  // namespace weft::cuda
