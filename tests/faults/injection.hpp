// Makes one of the calls fail that Weft's library makes for memory, files or cuFFT.
#pragma once

#include <cstddef>

namespace weft::test {

/// Lets this many calls succeed, and fails the next.
void fail_after(int calls);

/// The name of the call that failed since then, or null. No later one fails.
const char* end_faults();

/// The mappings, pinned ranges and GPU allocations that the library holds, and the process's open files.
std::ptrdiff_t resources_held();

}  // namespace weft::test
