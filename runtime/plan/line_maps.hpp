#pragma once

#include "plan/machine.hpp"
#include "plan/pass.hpp"
#include "spec/mapped_sweep.hpp"

namespace weft::plan {

/// The maps of a MappedSweep that `device` can run in place of the first three of `stages`, if there is one. `boxes`
/// are theirs, and `in` is the type that the first is given.
std::optional<std::pair<LineMap, LineMap>> line_maps(std::span<const Stage> stages, std::span<const StageBoxes> boxes,
                                                     DType in, Precision precision, const Device& device);

}  // namespace weft::plan
