// The kernels that stand round a cuFFT call. Each function enqueues one on the stream of its bindings.
#pragma once

#include "ops/roots.hpp"
#include "spec/direct_call.hpp"

namespace weft::cuda {

/// Lines [first, first + count) of a sweep, held in the work area. Lines past the sweep's last are zero.
struct LineChunk {
  Index first = 0;
  Index count = 0;
  bool interleaved = false;  ///< sample by sample, rather than line by line
  Index pitch = 0;           ///< complex elements from one line to the next, unless interleaved
};

struct SweepTables {
  ops::Roots twist;
  ops::Roots twiddles;
};

/// Converts, extends, conjugates and folds the input into `frames`.
void gather(const Sweep& sweep, const LineChunk& chunk, const SweepTables& tables, void* frames,
            const Bindings& bindings);

void multiply(const Sweep& sweep, const LineChunk& chunk, void* frames, const Bindings& bindings);

/// Checks, unfolds, twiddles, crops and scales `frames` into the output.
void scatter(const Sweep& sweep, const LineChunk& chunk, const SweepTables& tables, const void* frames,
             const Bindings& bindings);

/// Replaces the DC and Nyquist planes of a real inverse transform's input by their Hermitian parts. NumPy ignores the
/// rest, but what cuFFT makes of it depends on the length.
void make_hermitian(const DirectCall& call, const Bindings& bindings);

void copy(const CopyShape& shape, const std::byte* from, std::byte* to, void* stream);

inline void copy(const Copy& step, const Bindings& bindings) {
  copy(step.shape, bindings.address(step.from), bindings.address(step.to), bindings.stream);
}

/// Multiplies the elements that `region` writes.
void scale(const Copy& region, double factor, const Bindings& bindings);

}  // namespace weft::cuda
