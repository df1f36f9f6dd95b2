#pragma once

#include <type_traits>

#include "cuda/check.hpp"
#include "weft/dims.hpp"

namespace weft::cuda {

/// In each block of a kernel other than the fused ones.
inline constexpr int kThreads = 256;
/// That a thread of a kernel which only moves samples keeps in flight.
inline constexpr int kSamplesPerThread = 8;

template <class... Parameters>
void launch(void (*kernel)(Parameters...), Index blocks, void* stream, std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, kThreads, addresses, 0,
                         static_cast<cudaStream_t>(stream)),
        "launch a kernel");
}

}  // namespace weft::cuda
