#include "host/stager.hpp"

#include <pthread.h>

#include <future>
#include <utility>

#include "cpu/copy.hpp"
#include "cuda/device.hpp"
#include "host/memory.hpp"
#include "spec/box.hpp"

namespace weft::host {
namespace {

/// With smaller chunks the threads queue for the CUDA driver, which takes their calls one at a time.
constexpr Index kChunkBytes = Index{4} << 20;

void bind_to(unsigned core) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(core, &set);
  pthread_setaffinity_np(pthread_self(), sizeof set, &set);  // a refusal only costs speed
}

}  // namespace

struct Stager::Request {
  StagedCopy copy;
  std::function<void(std::exception_ptr)> done;
  std::mutex mutex;
  std::size_t chunks_left = 0;
  std::exception_ptr failure;

  void end_chunk(const std::exception_ptr& outcome) {
    std::unique_lock lock(mutex);
    if (!failure) failure = outcome;
    if (--chunks_left > 0) return;
    lock.unlock();
    done(failure);
  }
};

/// A pinned buffer, and the chunk that is passing through it.
struct Stager::Lane {
  std::byte* buffer = nullptr;
  std::shared_ptr<void> stream;
  Chunk chunk;
  std::exception_ptr failure;

  [[nodiscard]] Dims packed() const {
    Dims strides = c_strides(chunk.part.shape.extent);
    for (Index& stride : strides) stride *= chunk.part.shape.width;
    return strides;
  }
  [[nodiscard]] CopyShape inbound() const { return reshaped(chunk.part.shape.from, packed()); }
  [[nodiscard]] CopyShape outbound() const { return reshaped(packed(), chunk.part.shape.to); }
  [[nodiscard]] CopyShape reshaped(Dims from, Dims to) const {
    return merged({chunk.part.shape.width, chunk.part.shape.extent, from, to});
  }

  void begin() {
    const StagedCopy& copy = chunk.request->copy;
    const std::byte* from = copy.from + chunk.part.from_offset;
    try {
      if (copy.from_gpu >= 0) return cuda::transfer(inbound(), from, buffer, stream.get());
      cpu::copy(inbound(), from, buffer);
      cuda::transfer(outbound(), buffer, copy.to + chunk.part.to_offset, stream.get());
    } catch (...) {
      failure = std::current_exception();
    }
  }

  void end() {
    const StagedCopy& copy = chunk.request->copy;
    std::byte* to = copy.to + chunk.part.to_offset;
    try {
      cuda::synchronize(stream.get());
      if (copy.to_gpu < 0) {
        cpu::copy_past_cache(outbound(), buffer, to);
      } else if (copy.from_gpu >= 0) {
        const auto current = cuda::make_current(copy.to_gpu);
        cuda::transfer(outbound(), buffer, to, nullptr);
        cuda::synchronize(nullptr);
      }
    } catch (...) {
      failure = std::current_exception();
    }
    std::exchange(chunk.request, nullptr)->end_chunk(std::exchange(failure, nullptr));
  }
};

Stager::Stager(int gpu, const std::vector<unsigned>& cores) : gpu_(gpu) {
  std::vector<std::future<void>> started;
  try {
    for (std::size_t index = 0; index < (cores.empty() ? kUnplacedThreads : cores.size()); ++index) {
      std::promise<void> ready;
      started.push_back(ready.get_future());
      threads_.emplace_back([this, cores, index, ready = std::move(ready)]() mutable {
        if (!cores.empty()) bind_to(cores[index]);
        std::shared_ptr<std::byte> buffers;
        std::array<Lane, 2> lanes;
        try {
          cuda::adopt(gpu_);
          // Allocated here, so that the buffers lie on this thread's NUMA node.
          buffers = allocate_pinned(2 * kChunkBytes);
          lanes = {Lane{buffers.get(), cuda::make_stream(), {}, {}},
                   Lane{buffers.get() + kChunkBytes, cuda::make_stream(), {}, {}}};
        } catch (...) {
          return ready.set_exception(std::current_exception());
        }
        ready.set_value();
        serve(lanes);
      });
    }
    for (std::future<void>& thread : started) thread.get();
  } catch (...) {
    stop();
    throw;
  }
}

Stager::~Stager() { stop(); }

void Stager::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Stager::copy(const StagedCopy& copy, std::function<void(std::exception_ptr)> done) {
  // A small box is still shared among a few threads.
  const std::vector<CopyPart> parts =
      split(copy.shape, std::clamp(copy.shape.bytes() / 8, kChunkBytes / 8, kChunkBytes));
  const auto request = std::make_shared<Request>();
  request->copy = copy;
  request->done = std::move(done);
  request->chunks_left = parts.size();
  const std::lock_guard lock(mutex_);
  for (const CopyPart& part : parts) chunks_.push_back({request, part});
  wake_.notify_all();
}

std::future<std::exception_ptr> Stager::copy(const StagedCopy& copy) {
  const auto done = std::make_shared<std::promise<std::exception_ptr>>();
  auto outcome = done->get_future();
  this->copy(copy, [done](const std::exception_ptr& failure) { done->set_value(failure); });
  return outcome;
}

Stager::Chunk Stager::next_chunk(bool wait) {
  std::unique_lock lock(mutex_);
  if (wait) wake_.wait(lock, [&] { return stopping_ || !chunks_.empty(); });
  if (chunks_.empty()) return {};
  Chunk chunk = std::move(chunks_.front());
  chunks_.pop_front();
  return chunk;
}

void Stager::serve(std::array<Lane, 2>& lanes) {
  for (Lane *fresh = lanes.data(), *pending = fresh + 1;; std::swap(fresh, pending)) {
    const bool idle = !pending->chunk.request;
    fresh->chunk = next_chunk(idle);
    if (fresh->chunk.request) {
      fresh->begin();
    } else if (idle) {
      return;
    }
    if (!idle) pending->end();
  }
}

}  // namespace weft::host
