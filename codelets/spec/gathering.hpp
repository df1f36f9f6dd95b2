// How a GPU brings a sweep's lines to cuFFT and back. The back end follows it, and the cost model prices it.
#pragma once

#include "spec/sweep.hpp"

namespace weft {

/// Whether cuFFT transforms lines of this kind faster as columns than two more trips through the memory would take.
bool cufft_suits_columns(const Sweep& sweep);

/// Lines go through frames in the work area, a chunk at a time.
struct Gathering {
  Index lines = 1;  ///< in a chunk
  Index pitch = 1;  ///< complex elements in a frame
  Index real_pitch =
      2;  ///< reals in a frame of them; cuFFT takes another trip over some lengths unless they are packed
  bool interleaved = false;  ///< the frames lie sample by sample, rather than line by line
  /// cuFFT reads, or writes, the array itself, where the lines lie this many elements apart. At most one is not 0.
  Index in_distance = 0;
  Index out_distance = 0;
};

/// `sweep` has merged batch axes.
Gathering gathering_of(const Sweep& sweep);

}  // namespace weft
