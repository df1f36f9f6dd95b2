// Recognises a pointwise step that the fused kernel can apply to a real convolution's result as it stores it.
#pragma once

#include <optional>

#include "spec/backend.hpp"

namespace weft {

struct Epilogue {
  PointOp op;
  Operand other;                ///< laid out as the output is
  std::optional<Operand> held;  ///< one number
  Operand out;
};

/// If the first step is a sweep that unfolds, and the second a map of exactly its result.
std::optional<Epilogue> find_epilogue(std::span<const Step> steps);

}  // namespace weft
