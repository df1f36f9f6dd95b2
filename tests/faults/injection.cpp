// The program's own definitions come before those of the libraries, which they pass on to.
#include "faults/injection.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <filesystem>

#ifdef WEFT_CUDA
#include <cuda_runtime_api.h>
// cuFFT's header would bring in the C++ overloads of the runtime, whose addresses are ambiguous.
#define __CUDA_RUNTIME_H__  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
#include <cufftXt.h>
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))
#define FROM_WEFT weft::test::is_in_weft(__builtin_return_address(0))
#define FAILS (FROM_WEFT && weft::test::fails(__func__))
// NOLINTEND(bugprone-macro-parentheses)

namespace weft::test {
namespace {

std::atomic<int> calls_left = -1;
std::atomic<const char*> failed = nullptr;
std::atomic<std::ptrdiff_t> held = 0;

bool is_in_weft(const void* caller) {
  Dl_info found{};
  return dladdr(caller, &found) != 0 && std::strstr(found.dli_fname, "libweft") != nullptr;
}

bool fails(const char* name) {
  if (calls_left < 0) return false;
  if (calls_left-- != 0) return false;
  failed = name;
  return true;
}

/// Mappings are known by their addresses, since a deleter that ends in a jump to munmap hides its caller.
void replace_mapping(void* before, void* after) {
  static std::array<std::atomic<void*>, 1024> mappings;
  const auto replaces = [&](std::atomic<void*>& slot) {
    void* expected = before;
    return slot.compare_exchange_strong(expected, after);
  };
  if (std::ranges::any_of(mappings, replaces)) held += after == nullptr ? -1 : 1;
}

int with_errno(int code) {
  errno = code;
  return -1;
}

}  // namespace

void fail_after(int calls) { calls_left = calls; }

const char* end_faults() {
  calls_left = -1;
  return failed.exchange(nullptr);
}

std::ptrdiff_t resources_held() {
  return held + std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

}  // namespace weft::test

using weft::test::with_errno;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): named elsewhere
extern "C" {

void* mmap(void* at, size_t bytes, int protection, int flags, int file, off_t offset) noexcept {
  if (FAILS) return with_errno(ENOMEM), MAP_FAILED;  // NOLINT(performance-no-int-to-ptr)
  void* mapping = REAL(mmap)(at, bytes, protection, flags, file, offset);
  if (FROM_WEFT) weft::test::replace_mapping(nullptr, mapping);
  return mapping;
}

int munmap(void* at, size_t bytes) noexcept {
  weft::test::replace_mapping(at, nullptr);
  return REAL(munmap)(at, bytes);
}

ssize_t pread(int file, void* to, size_t bytes, off_t offset) {
  return FAILS ? with_errno(EIO) : REAL(pread)(file, to, bytes, offset);
}
ssize_t pwrite(int file, const void* from, size_t bytes, off_t offset) {
  return FAILS ? with_errno(ENOSPC) : REAL(pwrite)(file, from, bytes, offset);
}
int fallocate(int file, int mode, off_t offset, off_t bytes) {
  return FAILS ? with_errno(ENOSPC) : REAL(fallocate)(file, mode, offset, bytes);
}
int fdatasync(int file) { return FAILS ? with_errno(EIO) : REAL(fdatasync)(file); }
int rename(const char* from, const char* to) noexcept { return FAILS ? with_errno(EIO) : REAL(rename)(from, to); }

#ifdef WEFT_CUDA
using weft::test::held;

cudaError_t cudaMalloc(void** address, size_t bytes) {
  if (FAILS) return cudaErrorMemoryAllocation;
  ++held;
  return REAL(cudaMalloc)(address, bytes);
}

cudaError_t cudaFree(void* address) {
  held -= address == nullptr ? 0 : 1;
  return REAL(cudaFree)(address);
}

cudaError_t cudaHostRegister(void* address, size_t bytes, unsigned flags) {
  return FAILS ? cudaErrorMemoryAllocation : REAL(cudaHostRegister)(address, bytes, flags);
}

cufftResult cufftCreate(cufftHandle* plan) {
  if (FAILS) return CUFFT_ALLOC_FAILED;
  ++held;
  return REAL(cufftCreate)(plan);
}

cufftResult cufftDestroy(cufftHandle plan) {
  --held;
  return REAL(cufftDestroy)(plan);
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates) {
  return FAILS ? CUFFT_INTERNAL_ERROR : REAL(cufftSetAutoAllocation)(plan, allocates);
}

cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction) {
  return FAILS ? CUFFT_EXEC_FAILED : REAL(cufftXtExec)(plan, in, out, direction);
}
#endif
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
