#pragma once

#include <cstdlib>
#include <string>

#include "weft/error.hpp"

namespace weft::test {

/// How many seeds a property test tries. WEFT_TEST_EFFORT multiplies it, for longer runs.
inline unsigned seed_count(unsigned usual) {
  const char* effort = std::getenv("WEFT_TEST_EFFORT");
  return effort == nullptr ? usual : static_cast<unsigned>(usual * std::stod(effort));
}

/// The figure in a refusal such as "this job needs 4096 bytes".
inline long long bytes_needed(const Error& refusal) {
  const std::string message = refusal.what();
  return std::stoll(message.substr(message.find("needs ") + 6));
}

}  // namespace weft::test
