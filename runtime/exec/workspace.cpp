#include "exec/workspace.hpp"

#include <future>
#include <utility>

namespace weft::exec {

void Workspace::take_turn(std::function<void()> begin) {
  std::unique_lock lock(mutex_);
  if (std::exchange(taken_, true)) return waiting_.push_back(std::move(begin));
  lock.unlock();
  begin();
}

void Workspace::wait_for_turn() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(taken_, true)) return;
  const auto turn = std::make_shared<std::promise<void>>();
  std::future<void> arrived = turn->get_future();
  waiting_.emplace_back([turn] { turn->set_value(); });
  lock.unlock();
  arrived.wait();
}

void Workspace::end_turn() {
  std::unique_lock lock(mutex_);
  taken_ = !waiting_.empty();
  if (!taken_) return;
  const std::function<void()> begin = std::move(waiting_.front());
  waiting_.pop_front();
  lock.unlock();
  begin();
}

void Workspace::grow(int device, Index bytes, bool pinned) {
  Block& block = blocks_[device];
  if (bytes <= block.bytes && (block.pinned || !pinned)) return;
  // The old block goes first, since both together may not fit.
  const Index old_bytes = std::exchange(block.bytes, 0);
  block.memory.reset();
  const auto replace = [&](Index size, bool pin) { block = {context_->allocate(device, size, pin), size, pin}; };
  try {
    replace(std::max(bytes, old_bytes), pinned || block.pinned);
  } catch (const Error&) {
    replace(old_bytes, block.pinned);
    throw;
  }
}

}  // namespace weft::exec
