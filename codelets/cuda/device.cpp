#include "cuda/device.hpp"

#include <cufft.h>

#include <array>

#include "cuda/check.hpp"
#include "cuda/copy_kernels.hpp"

namespace weft::cuda {

int gpu_count() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

GpuFacts facts_of(int gpu) {
  const auto attribute = [gpu](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, gpu), "query the GPU");
    return static_cast<double>(value);
  };
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu), "query the GPU");
  std::array<char, 32> pci_address{};
  check(cudaDeviceGetPCIBusId(pci_address.data(), pci_address.size(), gpu), "query the GPU");

  const int lanes = properties.major < 8 || (properties.major == 8 && properties.minor == 0) ? 64 : 128;
  GpuFacts facts;
  facts.name = properties.name;
  facts.pci_address = pci_address.data();
  facts.memory = static_cast<Index>(properties.totalGlobalMem);
  facts.shared_memory = static_cast<Index>(properties.sharedMemPerBlockOptin);
  facts.bandwidth = 2e3 * attribute(cudaDevAttrMemoryClockRate) * properties.memoryBusWidth / 8;
  facts.single_rate = 1e3 * attribute(cudaDevAttrClockRate) * properties.multiProcessorCount * lanes;
  facts.double_rate = facts.single_rate / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio);
  return facts;
}

Index free_memory(int gpu) {
  const auto current = make_current(gpu);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "query the GPU's free memory");
  return static_cast<Index>(free);
}

std::string versions() {
  int fft = 0;
  cufftGetVersion(&fft);
  return "CUDA " + to_string({CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10}, ".") + ", cuFFT " +
         to_string({fft / 1000, fft % 1000 / 100, fft % 100}, ".");
}

Residence residence_of(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "look up an address");
  if (attributes.type == cudaMemoryTypeUnregistered) return Residence::pageable;
  if (attributes.type == cudaMemoryTypeManaged) return Residence::managed;
  return attributes.type == cudaMemoryTypeHost ? Residence::pinned : Residence::gpu;
}

std::shared_ptr<std::byte> allocate(int gpu, Index bytes) {
  const auto current = make_current(gpu);
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes),
        ("allocate " + std::to_string(bytes) + " bytes on GPU " + std::to_string(gpu)).c_str());
  return {static_cast<std::byte*>(memory), cudaFree};
}

void pin(void* address, Index bytes) {
  check(cudaHostRegister(address, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped), "pin memory");
}

void unpin(void* address) noexcept { cudaHostUnregister(address); }

void adopt(int gpu) { check(cudaSetDevice(gpu), "select a GPU"); }

int current_gpu() {
  int gpu = 0;
  check(cudaGetDevice(&gpu), "find the current GPU");
  return gpu;
}

std::shared_ptr<void> make_current(int gpu) {
  const int previous = current_gpu();
  adopt(gpu);
  return {nullptr, [previous](void*) { cudaSetDevice(previous); }};
}

std::shared_ptr<void> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {stream, cudaStreamDestroy};
}

void synchronize(void* stream) { check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "finish GPU work"); }

std::function<void()> mark(void* stream) {
  cudaEvent_t made = nullptr;
  check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "create an event");
  const std::shared_ptr<CUevent_st> event(made, cudaEventDestroy);
  check(cudaEventRecord(made, static_cast<cudaStream_t>(stream)), "record an event");
  return [event, gpu = current_gpu()] {
    adopt(gpu);
    check(cudaEventSynchronize(event.get()), "finish GPU work");
  };
}

void transfer(const CopyShape& shape, const std::byte* from, std::byte* to, void* stream) {
  if (!suits_dma(shape)) return copy(shape, from, to, stream);
  auto* queue = static_cast<cudaStream_t>(stream);
  for_each_plane(shape, [&](const Plane& plane) {
    const std::byte* source = from + plane.from_offset;
    std::byte* target = to + plane.to_offset;
    check(plane.rows == 1 ? cudaMemcpyAsync(target, source, plane.row_bytes, cudaMemcpyDefault, queue)
                          : cudaMemcpy2DAsync(target, plane.to_pitch, source, plane.from_pitch, plane.row_bytes,
                                              plane.rows, cudaMemcpyDefault, queue),
          "copy to or from a GPU");
  });
}

}  // namespace weft::cuda
