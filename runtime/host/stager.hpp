// Moves boxes that the DMA engines cannot take directly: pageable memory, files, and awkward strides.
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

#include "io/store.hpp"
#include "spec/copy.hpp"

namespace weft::host {

/// At least one end is on a GPU or in a file.
struct StagedCopy {
  struct End {
    std::byte* base = nullptr;  ///< an address, or for a file its io::Store
    Index offset = 0;           ///< bytes
    int gpu = -1;
    bool is_file = false;

    [[nodiscard]] io::Store& store() const { return *reinterpret_cast<io::Store*>(base); }
  };

  CopyShape shape;
  End from;
  End to;

  /// Whose stager does it; -1 for the host's.
  [[nodiscard]] int gpu() const { return from.gpu >= 0 ? from.gpu : to.gpu; }
};

/// Threads that serve one GPU, or the files of the host. Each takes a small chunk at a time through buffers of its own,
/// copying one chunk on the host while the bus carries another. Copies start in the order given, in either direction.
class Stager {
 public:
  static constexpr int kUnplacedThreads = 2;
  /// Enough to keep a disk busy in both directions while others decode.
  static constexpr int kFileThreads = 6;

  /// Threads run on `cores`, one each. With no cores, the system places kUnplacedThreads of them, or
  /// kFileThreads if `gpu` is negative.
  Stager(int gpu, const std::vector<unsigned>& cores);
  Stager(const Stager&) = delete;
  Stager& operator=(const Stager&) = delete;
  ~Stager();

  /// Returns at once. One of the threads calls `done`, with the first failure if there was one.
  void copy(StagedCopy copy, std::function<void(std::exception_ptr)> done);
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
