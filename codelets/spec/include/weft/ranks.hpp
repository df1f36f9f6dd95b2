// What a runtime needs of the processes that share its jobs. <weft/mpi.hpp> provides it; programs need not.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "weft/dims.hpp"

namespace weft {

class Ranks {
 public:
  /// Strided elements that go to, or come from, the message with the same tag on `peer`.
  struct Parcel {
    bool is_sent;
    int peer;
    Index tag;
    std::byte* data;
    Index width;   ///< bytes in an element
    Dims extent;   ///< slowest axis first
    Dims strides;  ///< bytes
  };

  struct Message {
    virtual ~Message() = default;
    /// Once, from any thread, without blocking. `done` is called from another.
    virtual void start(std::function<void()> done) = 0;
  };

  virtual ~Ranks() = default;

  [[nodiscard]] virtual int own() const = 0;
  [[nodiscard]] virtual int count() const = 0;
  /// Whether a parcel may lie on a GPU.
  [[nodiscard]] virtual bool reaches_gpus() const = 0;
  /// The ranks that use this one's GPUs, itself included.
  [[nodiscard]] virtual int gpu_users() const = 0;

  /// Each of these two is called by all ranks together.
  virtual bool any(bool flag) = 0;
  virtual std::vector<std::string> all_gather(const std::string& bytes) = 0;

  /// Called once StarPU runs, and before any message is prepared.
  virtual void start() = 0;
  virtual std::unique_ptr<Message> prepare(const Parcel& parcel) = 0;
};

/// Does `work` on each rank. If it throws on any, all throw the same Error.
void agree(Ranks& ranks, const std::function<void()>& work);

}  // namespace weft
