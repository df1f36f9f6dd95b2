// A reduction takes runs of samples along one axis to one summary each. A summary is a complex128, and summaries can be
// reduced in turn.
#pragma once

#include <array>
#include <cstdlib>

#include "spec/walk.hpp"

namespace weft {

enum class Statistic : std::uint8_t {
  sum,
  moments,              ///< the mean, and the sum of squared deviations from it
  maximum,              ///< the value, and its lowest index; a NaN beats any number
  minimum,              ///< likewise
  moments_and_maximum,  ///< in two arrays
};

/// What is reduced, wherever the box lies.
struct Reduction {
  /// Unless it slides. That leaves few summaries beside the samples, and work for every thread.
  static constexpr Index kLongestRun = 512;

  Statistic statistic = Statistic::sum;
  Index inputs = 1;  ///< along the whole axis
  Index run = 1;     ///< summary o covers the inputs from `o * run` on
  /// Or, with moments alone, from `o - lead` on, with zeros outside the axis.
  bool slides = false;
  Index lead = 0;

  double weight = 1;       ///< the samples that an input stands for
  double last_weight = 1;  ///< the same for the last
  Index index_step = 1;    ///< what each position adds to the index of an extremum
  Index first = 0;         ///< the position of input 0, if the axis is part of a longer one
  /// The axis is one batch of a bank, and the summaries include those of the earlier batches.
  bool accumulates = false;
  double tie = 0;  ///< with moments and maximum, values that differ by this share or less are equal

  [[nodiscard]] Index outputs() const { return slides ? inputs : (inputs + run - 1) / run; }
};

struct Reduce {
  Reduction what;
  /// Over the summaries. Sliding ones are made `run` at a time, so their loop is that much shorter.
  Loops loops;
  Walk out;
  Walk position;  ///< of the summary, along the axis
  Walk line;      ///< where position 0 of the input would be
  Index stride = 0;
  Index out_stride = 0;
  Index out_end = 0;  ///< of the box, along the axis

  Walk second_out;  ///< the maximum beside the moments
  Walk earlier;     ///< the summaries of earlier batches
  Walk second_earlier;

  /// The first is `out`.
  std::array<Walk*, 6> walks() { return {&out, &position, &line, &second_out, &earlier, &second_earlier}; }

  /// Whether the samples of one run lie closer together than those of neighbouring runs.
  [[nodiscard]] bool runs_are_rows() const {
    return what.run >= 32 && (line.step[0] == 0 || std::abs(stride) < std::abs(line.step[0]));
  }
};

}  // namespace weft
