#include "host/memory.hpp"

#include <sys/mman.h>

#include <thread>
#include <vector>

#include "cuda/device.hpp"
#include "spec/box.hpp"

namespace weft::host {
namespace {

constexpr Index kPage = 4096;
constexpr Index kHugePage = Index{2} << 20;

/// Pinning would otherwise fault every page in on one thread, which takes far longer than the pinning itself.
void touch(std::byte* memory, Index bytes) {
  const Index threads =
      std::clamp<Index>(bytes / (16 * kHugePage), 1, std::max(std::thread::hardware_concurrency(), 1U));
  const Index share = round_up(ceil_div(bytes, threads), kHugePage);
  std::vector<std::jthread> team;
  for (Index start = share; start < bytes; start += share) {
    team.emplace_back([=] {
      for (Index at = start; at < std::min(start + share, bytes); at += kPage) memory[at] = {};
    });
  }
}

}  // namespace

std::shared_ptr<std::byte> allocate(Index bytes) {
  const Index alignment = bytes >= kHugePage / 2 ? kHugePage : kPage;
  const Index mapped = round_up(std::max<Index>(bytes, 1), alignment) + alignment - kPage;
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    throw Error(ErrorCode::out_of_memory, "cannot allocate " + std::to_string(bytes) + " bytes of host memory");
  }
  if (alignment == kHugePage) madvise(mapping, mapped, MADV_HUGEPAGE);
  std::byte* start = static_cast<std::byte*>(mapping) + -reinterpret_cast<std::uintptr_t>(mapping) % alignment;
  return {start, [=](std::byte*) { munmap(mapping, mapped); }};
}

std::shared_ptr<std::byte> allocate_pinned(Index bytes) {
  std::shared_ptr<std::byte> memory = allocate(bytes);
  touch(memory.get(), bytes);
  cuda::pin(memory.get(), std::max<Index>(bytes, 1));
  return {memory.get(), [memory](std::byte* start) { cuda::unpin(start); }};
}

}  // namespace weft::host
