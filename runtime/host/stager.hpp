// Moves boxes that the DMA engines cannot take directly: pageable memory, and awkward strides.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "spec/copy.hpp"

namespace weft::host {

/// At least one end is on a GPU.
struct StagedCopy {
  CopyShape shape;
  const std::byte* from = nullptr;
  int from_gpu = -1;
  std::byte* to = nullptr;
  int to_gpu = -1;

  /// Whose stager does it.
  [[nodiscard]] int gpu() const { return from_gpu >= 0 ? from_gpu : to_gpu; }
};

/// Threads that serve one GPU. Each takes a small chunk at a time through pinned buffers of its own, copying one chunk
/// on the host while the bus carries another. Copies start in the order given, in either direction.
class Stager {
 public:
  static constexpr int kUnplacedThreads = 2;

  /// Threads run on `cores`, one each. With no cores, the system places kUnplacedThreads of them.
  Stager(int gpu, const std::vector<unsigned>& cores);
  Stager(const Stager&) = delete;
  Stager& operator=(const Stager&) = delete;
  ~Stager();

  /// Returns at once. One of the threads calls `done`, with the first failure if there was one.
  void copy(const StagedCopy& copy, std::function<void(std::exception_ptr)> done);
  std::future<std::exception_ptr> copy(const StagedCopy& copy);

 private:
  struct Request;
  struct Chunk {
    std::shared_ptr<Request> request;
    CopyPart part;
  };
  struct Lane;

  void serve(std::array<Lane, 2>& lanes);
  Chunk next_chunk(bool wait);
  void stop();

  int gpu_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Chunk> chunks_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace weft::host
