// Turns a stage other than a sweep into the step for one box.
#pragma once

#include "plan/field.hpp"
#include "plan/stage.hpp"

namespace weft::plan {

/// Each fragment is exactly the box that the stage asks for.
Step elementwise_step(const Stage& stage, Precision precision, const Fragment& in, const Fragment& out,
                      std::span<const Fragment> sides);

}  // namespace weft::plan
