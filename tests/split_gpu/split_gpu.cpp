// Preloaded, this shows one GPU as WEFT_SPLIT_GPU devices, with peer access unless WEFT_SPLIT_PEERS is 0. It ends the
// process when an allocation, a stream or a cuFFT plan is used on a device other than its own, as real hardware would
// fail to run it.
#include <cuda_runtime_api.h>
// cuFFT's header would bring in the C++ overloads of the runtime, whose addresses are ambiguous.
#define __CUDA_RUNTIME_H__  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
#include <cufftXt.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <print>
#include <set>
#include <vector>

#include "cuda/on_chip_kernel.hpp"
#include "ops/map_call.hpp"
#include "ops/summary.hpp"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

namespace {

constexpr int kNobody = -1;

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoi(text);
}

int parts() { return setting("WEFT_SPLIT_GPU", 2); }

thread_local int current = 0;

struct Owners {
  struct Allocation {
    std::size_t bytes;
    int device;
  };
  std::mutex mutex;
  std::map<std::uintptr_t, Allocation> allocations;
  std::map<cudaStream_t, int> streams;
  std::map<cufftHandle, int> plans;
  std::set<std::pair<const void*, int>> enlarged_kernels;

  int of_address(const void* address) {
    auto after = allocations.upper_bound(reinterpret_cast<std::uintptr_t>(address));
    if (after == allocations.begin()) return kNobody;
    const auto& [start, allocation] = *--after;
    return reinterpret_cast<std::uintptr_t>(address) < start + allocation.bytes ? allocation.device : kNobody;
  }

  int of_stream(cudaStream_t stream) { return streams.contains(stream) ? streams[stream] : current; }
};

void with_owners(const std::function<void(Owners&)>& use) {
  static auto& owners = *new Owners;
  const std::scoped_lock lock(owners.mutex);
  use(owners);
}

void demand_current(int owner, const char* what) {
  if (owner == kNobody || owner == current) return;
  std::println(stderr, "split GPU: {} of device {} is used on device {}", what, owner, current);
  std::abort();
}

/// A kernel's parameter is known by its size.
std::vector<const void*> addresses_in(const void* parameter, std::size_t size) {
  using namespace weft;
  if (size == sizeof(cuda::OnChipArguments) || size == sizeof(cuda::TileArguments)) {
    const auto& fused = *static_cast<const cuda::OnChipArguments*>(parameter);
    return {fused.in, fused.out, fused.filter, fused.roots, fused.other, fused.held};
  }
  if (size == sizeof(cuda::PlainArguments)) {
    const auto& plain = *static_cast<const cuda::PlainArguments*>(parameter);
    return {plain.sweeps[0].in.data, plain.sweeps[0].out.data, plain.roots, plain.finished};
  }
  if (size == sizeof(ops::MapCall)) {
    const auto& call = *static_cast<const ops::MapCall*>(parameter);
    std::vector<const void*> addresses{call.in, call.out};
    for (int step = 0; step < call.map.step_count; ++step)
      addresses.insert(addresses.end(), {call.operands[step], call.roots[step].table});
    return addresses;
  }
  if (size == sizeof(ops::ReduceCall)) {
    const auto& call = *static_cast<const ops::ReduceCall*>(parameter);
    return {call.in, call.out, call.second_out, call.earlier, call.second_earlier};
  }
  if (size >= sizeof(void*) && size <= 8 * sizeof(void*)) return {*static_cast<const void* const*>(parameter)};
  return {};
}

/// A copy runs on a stream of one of its ends.
void check_copy(const void* to, const void* from, cudaStream_t stream) {
  with_owners([&](Owners& owners) {
    const int device = owners.of_stream(stream);
    if (owners.of_address(to) == device || owners.of_address(from) == device) return;
    demand_current(device, "a stream");
    demand_current(std::max(owners.of_address(to), owners.of_address(from)), "the memory of a copy");
  });
}

cudaError_t record_stream(cudaError_t status, const cudaStream_t* stream) {
  if (status == cudaSuccess) with_owners([&](Owners& owners) { owners.streams[*stream] = current; });
  return status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  const cudaError_t status = REAL(cudaGetDeviceCount)(count);
  if (status == cudaSuccess && *count > 0) *count = parts();
  return status;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= parts()) return cudaErrorInvalidDevice;
  current = device;
  return REAL(cudaSetDevice)(0);
}

cudaError_t cudaGetDevice(int* device) {
  *device = current;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  const cudaError_t status = REAL(cudaGetDeviceProperties)(properties, 0);
  properties->totalGlobalMem /= parts();
  return status;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  return REAL(cudaDeviceGetAttribute)(value, attribute, 0);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int /*device*/) {
  return REAL(cudaDeviceGetPCIBusId)(text, length, 0);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int /*device*/, int /*peer*/) {
  *can = setting("WEFT_SPLIT_PEERS", 1);
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) { return cudaSuccess; }
cudaError_t cudaDeviceReset() { return cudaSuccess; }

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  // An empty part of an allocation may start at its end, which must not be the start of another device's.
  const cudaError_t status = REAL(cudaMalloc)(address, bytes + 1);
  if (status != cudaSuccess) return status;
  with_owners(
      [&](Owners& owners) { owners.allocations[reinterpret_cast<std::uintptr_t>(*address)] = {bytes, current}; });
  return status;
}

cudaError_t cudaFree(void* address) {
  with_owners([&](Owners& owners) { owners.allocations.erase(reinterpret_cast<std::uintptr_t>(address)); });
  return REAL(cudaFree)(address);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return record_stream(REAL(cudaStreamCreate)(stream), stream); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return record_stream(REAL(cudaStreamCreateWithFlags)(stream, flags), stream);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  check_copy(to, from, stream);
  return REAL(cudaMemcpyAsync)(to, from, bytes, kind, stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  check_copy(to, from, stream);
  return REAL(cudaMemcpy2DAsync)(to, to_pitch, from, from_pitch, width, height, kind, stream);
}

cudaError_t cudaMemcpyPeer(void* to, int /*to_device*/, const void* from, int /*from_device*/, std::size_t bytes) {
  return cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/, std::size_t bytes,
                                cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* given, cudaStream_t stream) {
  check_copy(given->dstPtr.ptr, given->srcPtr.ptr, stream);
  cudaMemcpy3DPeerParms local = *given;
  local.srcDevice = local.dstDevice = 0;
  return REAL(cudaMemcpy3DPeerAsync)(&local, stream);
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  with_owners([&](Owners& owners) { owners.enlarged_kernels.emplace(kernel, current); });
  return REAL(cudaFuncSetAttribute)(kernel, attribute, value);
}

/// A parameter that points into an allocation must point into the current device's.
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** parameters, std::size_t shared,
                             cudaStream_t stream) {
  with_owners([&](Owners& owners) {
    demand_current(owners.of_stream(stream), "a stream");
    if (shared > 48 << 10 && !owners.enlarged_kernels.contains({kernel, current}))
      demand_current(parts(), "a kernel's limit");
    std::size_t offset = 0;
    std::size_t size = 0;
    for (std::size_t index = 0; cudaFuncGetParamInfo(kernel, index, &offset, &size) == cudaSuccess; ++index) {
      const std::string what = "a kernel's argument (" + std::to_string(size) + " bytes)";
      for (const void* address : addresses_in(parameters[index], size))
        demand_current(owners.of_address(address), what.c_str());
    }
    cudaGetLastError();  // left by the question after the last parameter
  });
  return REAL(cudaLaunchKernel)(kernel, grid, block, parameters, shared, stream);
}

cufftResult cufftCreate(cufftHandle* plan) {
  const cufftResult status = REAL(cufftCreate)(plan);
  with_owners([&](Owners& owners) { owners.plans[*plan] = current; });
  return status;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  with_owners([&](Owners& owners) { demand_current(owners.of_stream(stream), "a cuFFT stream"); });
  return REAL(cufftSetStream)(plan, stream);
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* work) {
  with_owners([&](Owners& owners) { demand_current(owners.of_address(work), "a cuFFT work area"); });
  return REAL(cufftSetWorkArea)(plan, work);
}

cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction) {
  with_owners([&](Owners& owners) {
    demand_current(owners.plans[plan], "a cuFFT plan");
    demand_current(owners.of_address(in), "cuFFT's input");
    demand_current(owners.of_address(out), "cuFFT's output");
  });
  return REAL(cufftXtExec)(plan, in, out, direction);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
