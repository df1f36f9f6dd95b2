// What the planner is asked. The problems have been checked for sense before they get here.
#pragma once

#include "plan/schedule.hpp"

namespace weft::plan {

struct TransformProblem {
  Field in;
  Field out;
  Dims axes;  ///< the half spectrum of a real transform lies along the last
  Transform transform = Transform::forward;
  double scale = 1;
  Aliasing aliasing = Aliasing::none;
};

struct WindowedAxis {
  int axis = 0;
  Window window;
};

/// Along the axes that have no window, the input and the kernel broadcast.
struct ConvolutionProblem {
  Field in;
  Field kernel;
  Field out;
  std::vector<WindowedAxis> axes;
  bool conjugate_kernel = false;
  Aliasing aliasing = Aliasing::none;
};

/// A phase of the run, with the phases that make its filter when planning. The last of those is given its output
/// once the filter has been placed.
struct RecipePart {
  Phase phase;
  std::vector<Phase> filter_setup;
};

/// One way of solving a problem. Each part starts when the one before has ended.
struct Recipe {
  std::vector<RecipePart> parts;
  Ledger ledger;  ///< the arrays between the parts
  std::string summary;
};

}  // namespace weft::plan
