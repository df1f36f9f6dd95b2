// The kernels that stand round a cuFFT call. Each function enqueues one on the stream of its bindings.
#pragma once

#include "ops/roots.hpp"
#include "spec/direct_call.hpp"
#include "spec/gathering.hpp"

namespace weft::cuda {

/// The lines of a sweep that the frames hold at one time. Lines past the sweep's last are zero.
struct LineChunk {
  Index first = 0;
  Gathering frames;
};

struct SweepTables {
  ops::Roots twist;
  ops::Roots twiddles;
};

/// Converts, extends, conjugates and folds the input into `frames`. Only a plain sweep may have a scale.
void gather(const Sweep& sweep, const LineChunk& chunk, const SweepTables& tables, void* frames,
            const Bindings& bindings);

void multiply(const Sweep& sweep, const LineChunk& chunk, void* frames, const Bindings& bindings);

/// Checks, unfolds, twiddles, crops and scales `frames` into the output.
void scatter(const Sweep& sweep, const LineChunk& chunk, const SweepTables& tables, const void* frames,
             const Bindings& bindings);

/// Replaces the DC and Nyquist planes of a real inverse transform's input by their Hermitian parts. NumPy ignores the
/// rest, but what cuFFT makes of it depends on the length.
void make_hermitian(const DirectCall& call, const Bindings& bindings);

}  // namespace weft::cuda
