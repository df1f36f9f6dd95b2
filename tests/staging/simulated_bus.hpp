// Stands in for the CUDA calls that the staging threads make. "GPU memory" is ordinary memory.
#pragma once

#include <atomic>

namespace weft::test {

/// A real transfer happens at some time between its call and the wait for its stream. This picks which extreme.
inline std::atomic<bool> transfers_are_late = false;

}  // namespace weft::test
