#include "plan/window.hpp"

#include "spec/box.hpp"

namespace weft::plan {
namespace {

/// The first position that one frame for outputs from `begin` has to hold. Leading zeros need no room of their own:
/// the frame's zero tail wraps round to stand for them.
Index first_stored(const Window& window, Index begin) {
  const Index low = window.offset + begin - (window.taps - 1);
  return window.boundary == Boundary::zero && window.taps > 1 ? std::max<Index>(low, 0) : low;
}

Index least_frame(const Window& window, Index begin, Index count) {
  const Index low = window.offset + begin - (window.taps - 1);
  const Index high = window.offset + begin + count;
  return std::max(std::min(high, window.inputs) - low, high - first_stored(window, begin));
}

/// Sets the inputs that positions [read, end) refer to.
void find_inputs(const Window& window, Frames& frames) {
  const Index size = window.inputs;
  Index first = std::clamp<Index>(frames.read, 0, size - 1);
  Index end = std::clamp(frames.end, first + 1, size);
  if (window.boundary == Boundary::wrap) {
    const bool all = frames.end - frames.read >= size;
    first = all ? 0 : frames.read;
    end = all ? size : frames.end;
  } else if (window.boundary == Boundary::reflect || window.boundary == Boundary::mirror) {
    if (frames.read < 0) end = std::clamp(1 - frames.read, end, size);
    if (frames.end > size) first = std::clamp<Index>(2 * size - frames.end - 1, 0, first);
  }
  frames.first = first;
  frames.held = end - first;
}

}  // namespace

Index hop_of(const Window& window, Index samples) {
  // Where it costs little, tiles start a whole number of 32-byte sectors apart.
  const Index overlap = round_up(window.taps - 1, 8);
  return samples - (samples >= 128 && samples >= 4 * overlap ? overlap : window.taps - 1);
}

Index least_whole_frame(const Window& window) { return std::max(least_frame(window, 0, window.outputs), window.taps); }

bool wraps_exactly(const Window& window, Index samples) {
  return window.boundary == Boundary::wrap && samples == window.inputs && window.taps <= samples &&
         window.outputs <= samples;
}

Frames frames_for(const Window& window, Index samples, bool cyclic, Index begin, Index count) {
  const Index centre = window.offset + begin;
  Frames frames;
  frames.hop = count;
  frames.end = centre + count;
  if (least_frame(window, begin, count) <= samples) {
    frames.read = first_stored(window, begin);
  } else if (cyclic && wraps_exactly(window, samples)) {
    frames.read = centre;
    frames.end = centre + samples;
  } else {
    frames.hop = hop_of(window, samples);
    frames.tiles = ceil_div(count, frames.hop);
    frames.read = centre - (samples - frames.hop);
  }
  frames.skip = centre - frames.read;
  find_inputs(window, frames);
  return frames;
}

}  // namespace weft::plan
