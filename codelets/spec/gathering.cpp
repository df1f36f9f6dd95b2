#include "spec/gathering.hpp"

#include "spec/box.hpp"
#include "spec/factors.hpp"

namespace weft {
namespace {

constexpr Index kChunkBytes = Index{128} << 20;

/// From one line to the next on one side of a plain sweep, if they are evenly spaced rows that cuFFT can take; else 0.
Index row_distance(const Sweep& sweep, const Operand& array, Index stride, Index samples, Index LineOrigin::* side,
                   Index chunk_lines) {
  const Index distance = line_count(sweep) == 1 ? samples : sweep.batch[0].step.*side;
  Index expected = distance;
  for (int axis = 1; axis < sweep.batch_rank; ++axis) {
    expected *= sweep.batch[axis - 1].extent;
    if (sweep.batch[axis].step.*side != expected) return 0;
  }
  // The real side of every call must be aligned to the complex type.
  const Index starts =
      array.offset | (chunk_lines < line_count(sweep) ? chunk_lines * distance * width_of(array.type) : 0);
  return stride == 1 && distance >= samples && starts % width_of(complex_type(sweep.precision)) == 0 ? distance : 0;
}

}  // namespace

// Beyond these lengths it takes several trips over the columns, each at a fraction of the memory's speed.
bool cufft_suits_columns(const Sweep& sweep) {
  if (is_real(sweep.transform)) return sweep.length <= 128;
  if (sweep.precision == Precision::float32) return sweep.length <= 4096;
  return sweep.length <= (has_factors_up_to(sweep.length, 127) ? 512 : 2048);
}

Gathering gathering_of(const Sweep& sweep) {
  const Index lines = line_count(sweep);
  Gathering made{.pitch = is_real(sweep.transform) ? sweep.length / 2 + 1 : sweep.length};
  const Index line_bytes = made.pitch * width_of(complex_type(sweep.precision));
  made.lines = ceil_div(lines, ceil_div(lines, std::max<Index>(kChunkBytes / line_bytes, 1)));
  if (made.lines > 1 && made.lines < lines) made.lines = round_up(made.lines, 2);
  if (sweep.length == 1) return made;
  made.real_pitch = sweep.length;
  if (is_plain(sweep)) {
    made.out_distance =
        row_distance(sweep, sweep.out, sweep.store.stride, samples_out(sweep), &LineOrigin::out, made.lines);
    // A real inverse transform overwrites its input.
    if (made.out_distance == 0 && sweep.transform != Transform::real_inverse)
      made.in_distance =
          row_distance(sweep, sweep.in, sweep.load.stride, samples_in(sweep), &LineOrigin::in, made.lines);
  }
  // cuFFT is faster on rows, and the columns of a plain sweep become rows at no cost.
  made.interleaved = made.lines >= 8 && made.in_distance == 0 && made.out_distance == 0 &&
                     (loads_columns(sweep) || stores_columns(sweep)) &&
                     (is_plain(sweep) ? sweep.length <= 8 : cufft_suits_columns(sweep));
  return made;
}

}  // namespace weft
