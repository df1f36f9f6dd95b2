#pragma once

#include <cstddef>
#include <span>

#include "weft/dims.hpp"
#include "weft/types.hpp"

namespace weft {

/// The buffer number of the running worker's scratch memory.
inline constexpr int kScratch = -1;

/// That of the back end's work area, which only the back end names.
inline constexpr int kWork = -2;

/// Where an array starts. Plans name buffers by number, so that one plan serves many arrays.
struct Operand {
  int buffer = kScratch;
  Index offset = 0;  ///< bytes
  DType type = DType::float32;
  bool operator==(const Operand& other) const = default;
};

/// Where a run is in a loop over the batches of a bank. The last batch may overlap the one before.
struct Round {
  Index first = 0;  ///< the number of the batch's first member
  Index done = 0;   ///< members of earlier batches
};

/// What a task needs besides its steps.
struct Bindings {
  std::span<std::byte* const> buffers;
  std::byte* scratch = nullptr;  ///< the intermediates that the planner laid out
  std::byte* work = nullptr;     ///< the back end's own work area, aligned to 64 bytes
  int* not_finite = nullptr;     ///< set to 1 by a checking sweep that meets a NaN or an infinity
  void* stream = nullptr;        ///< a cudaStream_t on GPUs
  Round round = {};

  [[nodiscard]] std::byte* address(const Operand& operand) const {
    return (operand.buffer >= 0          ? buffers[operand.buffer]
            : operand.buffer == kScratch ? scratch
                                         : work) +
           operand.offset;
  }
};

}  // namespace weft
