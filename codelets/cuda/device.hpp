// What the runtime needs of CUDA, without its headers. A build without CUDA reports no GPUs.
#pragma once

#include <memory>
#include <string>

#include "spec/backend.hpp"

namespace weft::cuda {

struct GpuFacts {
  std::string name;
  std::string pci_address;
  Index memory = 0;
  Index shared_memory = 0;  ///< the most for one block
  double bandwidth = 0;     ///< bytes a second, nominal
  double single_rate = 0;   ///< floating-point instructions a second, nominal
  double double_rate = 0;
};

enum class Residence { pageable, pinned, gpu, managed };

/// 0 without a driver.
int gpu_count();
GpuFacts facts_of(int gpu);
Index free_memory(int gpu);

/// Such as "CUDA 13.0, cuFFT 12.0.0".
std::string versions();

Residence residence_of(const void* address);

std::shared_ptr<std::byte> allocate(int gpu, Index bytes);
void pin(void* address, Index bytes);
void unpin(void* address) noexcept;

int current_gpu();
/// Makes `gpu` the calling thread's device until the result is destroyed.
[[nodiscard]] std::shared_ptr<void> make_current(int gpu);

/// The same for good, on a thread of our own.
void adopt(int gpu);

/// A stream on the current device that does not wait for the default one.
std::shared_ptr<void> make_stream();

/// Null is the current device's default stream.
void synchronize(void* stream);
/// Returns what waits, on any thread, for the work that is now on a stream of the current device.
std::function<void()> mark(void* stream);

/// Enqueues a copy by the DMA engines. A shape that does not suit them is copied by a kernel, which can reach only the
/// current GPU and pinned memory.
void transfer(const CopyShape& shape, const std::byte* from, std::byte* to, void* stream);

/// Runs sweeps on cuFFT, and on fused kernels where they fit in `shared_limit` bytes a block. Its routines need `gpu`
/// to be current. With `measure` it times the two where either might win, which briefly takes memory for the arrays.
std::unique_ptr<Backend> make_backend(int gpu, Index shared_limit, bool measure);

}  // namespace weft::cuda
