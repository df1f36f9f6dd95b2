#include "staging/simulated_bus.hpp"

#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "cpu/copy.hpp"
#include "cuda/device.hpp"

namespace weft::cuda {
namespace {

using Stream = std::vector<std::function<void()>>;

std::mutex pinned_mutex;
std::map<const std::byte*, Index> pinned;

Stream& stream_of(void* stream) {
  thread_local Stream default_stream;
  return stream != nullptr ? *static_cast<Stream*>(stream) : default_stream;
}

bool is_pinned(const std::byte* start, Index bytes) {
  const std::scoped_lock lock(pinned_mutex);
  auto block = pinned.upper_bound(start);
  if (block == pinned.begin()) return false;
  --block;
  return start + bytes <= block->first + block->second;
}

}  // namespace

void pin(void* address, Index bytes) {
  const std::scoped_lock lock(pinned_mutex);
  pinned[static_cast<std::byte*>(address)] = bytes;
}

void unpin(void* address) noexcept {
  const std::scoped_lock lock(pinned_mutex);
  pinned.erase(static_cast<std::byte*>(address));
}

void adopt(int /*gpu*/) {}

std::shared_ptr<void> make_current(int /*gpu*/) { return {}; }

std::shared_ptr<void> make_stream() { return std::make_shared<Stream>(); }

void synchronize(void* stream) {
  for (const auto& pending : std::exchange(stream_of(stream), {})) pending();
}

void transfer(const CopyShape& shape, const std::byte* from, std::byte* to, void* stream) {
  if (!is_pinned(from, shape.bytes()) && !is_pinned(to, shape.bytes()))
    throw std::logic_error("neither end of a transfer lies within a pinned buffer");
  stream_of(stream).emplace_back([=] { cpu::copy(shape, from, to); });
  if (!test::transfers_are_late) synchronize(stream);
}

}  // namespace weft::cuda
