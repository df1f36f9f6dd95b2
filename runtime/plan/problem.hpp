// What the planner is asked. The problems have been checked for sense before they get here.
#pragma once

#include "plan/rounds.hpp"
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

/// A convolution within a chain.
struct Convolving {
  Field kernel;
  std::vector<WindowedAxis> axes;
  bool conjugate_kernel = false;
  bool real = false;
};

using ChainLink = std::variant<Stage, Convolving>;

struct ChainSide {
  Field field;
  bool is_constant = false;  ///< it exists only while planning, so the plan keeps a copy
};

/// Any run of stages. Unless it is in place line by line, one whose output overlaps an input ends in a pass of its own.
struct ChainProblem {
  Field in;
  Field out;
  std::vector<ChainLink> links;
  std::vector<ChainSide> sides;
  Precision precision = Precision::float32;
  Aliasing aliasing = Aliasing::none;
  std::optional<Ledger> ledger = {};  ///< what a larger job, of which this is a part, has taken already
  bool overlaps_messages = false;     ///< as for a Phase
};

/// Richardson-Lucy. The windows are those of the convolution in mode `same`.
struct DeconvolutionProblem {
  Field in;
  Field psf;
  Field out;
  std::vector<WindowedAxis> axes;
  double psf_scale = 1;
  Index iterations = 1;
  Aliasing aliasing = Aliasing::none;
};

/// All the arrays have a first axis that counts templates. The windows are those of the reversed templates.
struct MatchProblem {
  Field in;
  Field templates;  ///< in one fragment
  Field out;        ///< the maximum
  std::optional<Field> best;
  std::optional<Field> mean;
  std::optional<Field> variance;
  std::vector<WindowedAxis> axes;
  bool normalize = false;
};

using Problem = std::variant<TransformProblem, ConvolutionProblem, ChainProblem, DeconvolutionProblem, MatchProblem>;

/// The phases that fill one of the plan's own sides. The last is given its output once that has been placed.
struct SideSetup {
  int side = 0;
  std::vector<Phase> phases;
  bool each_time = false;  ///< before the phase that reads it, rather than once when planning
};

struct RecipePart {
  Phase phase;
  std::vector<SideSetup> setups;
  bool looped = false;  ///< it runs in each round; such parts follow one another
};

/// One way of solving a problem. Each part starts when the one before has ended.
struct Recipe {
  std::vector<RecipePart> parts;
  Ledger ledger;  ///< the arrays between the parts
  std::string summary;
  Rounds rounds = {};
};

}  // namespace weft::plan
