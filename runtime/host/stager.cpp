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
  std::byte* memory = nullptr;  ///< kChunkBytes of it
  std::byte* buffer = nullptr;  ///< where the chunk lies in that
  Index used = 0;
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

  /// Whether one end is host memory that is packed as the buffer would be.
  static bool is_packed_on_host(const StagedCopy::End& end, const CopyShape& shape) {
    return end.gpu < 0 && !end.is_file && shape.extent.size() == 1 && has_dense_rows(shape);
  }

  /// DMA is several times slower on memory that a core still caches, so small chunks take turns through all of it.
  void choose_buffer() {
    const Index bytes = round_up(chunk.part.shape.bytes(), 4096);
    if (!stream || used + bytes > kChunkBytes) used = 0;
    buffer = memory + std::exchange(used, used + bytes);
  }

  void begin() {
    choose_buffer();
    const auto& [shape, source, target] = chunk.request->copy;
    const Index from = source.offset + chunk.part.from_offset;
    const Index to = target.offset + chunk.part.to_offset;
    try {
      if (source.gpu >= 0) return cuda::transfer(inbound(), source.base + from, buffer, stream.get());
      if (source.is_file && is_packed_on_host(target, outbound()))
        return source.store().read_box(from, chunk.part.shape, target.base + to);
      if (target.is_file && is_packed_on_host(source, inbound()))
        return target.store().write_box(to, chunk.part.shape, source.base + from);
      source.is_file ? source.store().read_box(from, chunk.part.shape, buffer)
                     : cpu::copy(inbound(), source.base + from, buffer);
      target.gpu >= 0 ? cuda::transfer(outbound(), buffer, target.base + to, stream.get()) : deliver_on_host();
    } catch (...) {
      failure = std::current_exception();
    }
  }

  void deliver_on_host() const {
    const StagedCopy::End& target = chunk.request->copy.to;
    const Index to = target.offset + chunk.part.to_offset;
    target.is_file ? target.store().write_box(to, chunk.part.shape, buffer)
                   : cpu::copy_past_cache(outbound(), buffer, target.base + to);
  }

  void end() {
    const auto& [shape, source, target] = chunk.request->copy;
    try {
      if (stream) cuda::synchronize(stream.get());
      if (source.gpu >= 0 && target.gpu < 0) {
        deliver_on_host();
      } else if (source.gpu >= 0) {
        const auto current = cuda::make_current(target.gpu);
        cuda::transfer(outbound(), buffer, target.base + target.offset + chunk.part.to_offset, nullptr);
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
    for (std::size_t index = 0; index < (gpu < 0         ? kFileThreads
                                         : cores.empty() ? kUnplacedThreads
                                                         : cores.size());
         ++index) {
      std::promise<void> ready;
      started.push_back(ready.get_future());
      threads_.emplace_back([this, cores, index, ready = std::move(ready)] mutable {
        if (!cores.empty()) bind_to(cores[index]);
        std::shared_ptr<std::byte> buffers;
        std::array<Lane, 2> lanes;
        try {
          if (gpu_ >= 0) cuda::adopt(gpu_);
          // Allocated here, so that the buffers lie on this thread's NUMA node. Without a bus to wait for, one is
          // enough.
          buffers = gpu_ >= 0 ? allocate_pinned(2 * kChunkBytes) : allocate(kChunkBytes);
          lanes[0].memory = buffers.get();
          lanes[1].memory = buffers.get() + (gpu_ >= 0 ? kChunkBytes : 0);
          for (Lane& lane : lanes) lane.stream = gpu_ >= 0 ? cuda::make_stream() : nullptr;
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
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Stager::copy(StagedCopy copy, std::function<void(std::exception_ptr)> done) {
  if (copy.from.is_file || copy.to.is_file) {
    const CopyPart ordered = io::in_file_order(copy.shape, copy.from.is_file ? &CopyShape::from : &CopyShape::to);
    copy.shape = ordered.shape;
    copy.from.offset += ordered.from_offset;
    copy.to.offset += ordered.to_offset;
  }
  // A small box is still shared among a few threads.
  const std::vector<CopyPart> parts =
      split(copy.shape, std::clamp(copy.shape.bytes() / 8, kChunkBytes / 8, kChunkBytes));
  const auto request = std::make_shared<Request>();
  request->copy = copy;
  request->done = std::move(done);
  request->chunks_left = parts.size();
  const std::scoped_lock lock(mutex_);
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
    // A chunk that is done must not wait for the next, which may be slow to decode.
    if (gpu_ < 0) fresh->end();
  }
}

}  // namespace weft::host
