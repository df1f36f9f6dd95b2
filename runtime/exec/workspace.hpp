// The memory that a plan needs only while it runs. Plans that share a workspace take turns.
#pragma once

#include <deque>
#include <functional>

#include "exec/context.hpp"

namespace weft::exec {

class Workspace {
 public:
  explicit Workspace(std::shared_ptr<Context> context)
      : context_(std::move(context)), blocks_(context_->machine().size()) {}

  /// Calls `begin` once all earlier turns have ended: at once, or on the thread that ends the last of them.
  void take_turn(std::function<void()> begin);
  void end_turn();

  /// Waits for a turn, which lasts until the result is destroyed.
  [[nodiscard]] auto hold_turn() {
    wait_for_turn();
    const auto release = [](Workspace* workspace) { workspace->end_turn(); };
    return std::unique_ptr<Workspace, decltype(release)>(this, release);
  }

  /// Makes a device's block at least this large. Only during a turn. If that fails, the block is as large as before,
  /// or else null.
  void grow(int device, Index bytes, bool pinned);

  /// Valid until the turn ends.
  [[nodiscard]] std::byte* block(int device) const { return blocks_[device].memory.get(); }
  [[nodiscard]] Index size(int device) const { return blocks_[device].bytes; }

 private:
  struct Block {
    std::shared_ptr<std::byte> memory;
    Index bytes = 0;
    bool pinned = false;
  };

  void wait_for_turn();

  std::shared_ptr<Context> context_;
  std::vector<Block> blocks_;
  std::mutex mutex_;
  bool taken_ = false;
  std::deque<std::function<void()>> waiting_;
};

}  // namespace weft::exec
