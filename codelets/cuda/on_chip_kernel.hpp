// The fused kernel as the host sees it: one sweep, with each line loaded once and stored once.
#pragma once

#include "ops/roots.hpp"
#include "spec/map.hpp"
#include "spec/on_chip.hpp"

namespace weft::cuda {

struct OnChipArguments {
  Sweep sweep;
  const void* in;
  void* out;
  const void* filter;
  int* not_finite;
  /// The twiddles of each stage after the first, power by power, then from index `length` each thread's twist.
  const void* roots;
  /// Of an Epilogue, if `other` is not null.
  PointOp epilogue;
  const void* other;
  const void* held;

  int lines;  ///< in a block
  int pitch;
  unsigned row_length;  ///< the fastest batch axis, rounded up so that blocks start on aligned addresses
  unsigned rows;
  bool is_plain;
  bool converts;
  bool loads_columns;
  bool stores_columns;
};

/// Where the lines of a plain sweep lie, in elements.
struct PlainSide {
  void* data;
  Index stride;
  Index line_step;
  Index row_step;
  Index slab_step;
};

struct PlainSweep {
  PlainSide in;
  PlainSide out;
  double scale;
  unsigned row_lines;
  unsigned row_length;  ///< as in OnChipArguments
  unsigned rows;
  bool inverse;
  bool columns;
};

/// One plain sweep, or the two of an OnChipPair.
struct PlainArguments {
  PlainSweep sweeps[2];  // NOLINT(modernize-avoid-c-arrays): indexed in GPU code
  const void* roots;
  unsigned* finished;  ///< for a pair: counts each slab's leading blocks, from zero
  unsigned lines;
  unsigned pitch;
  unsigned leading_blocks;  ///< of the first sweep, in each slab
  unsigned slabs;
  unsigned lag;  ///< slabs by which the second sweep follows
};

/// An OnChipTiles. Of `rows`, only the sweep, the addresses and `converts` count.
struct TileArguments {
  OnChipArguments rows;
  Sweep columns;
  ops::Roots twist;
};

const void* tile_kernel(Precision precision);

/// The kernels are compiled in several parts, so that they build in parallel.
inline constexpr int kOnChipParts = 4;

enum class OnChipKind {
  general,
  real,   ///< transforms real lines of twice the length
  plain,  ///< takes PlainArguments
};

/// The kernel for `kOnChipLengths[entry]`, where `entry % kOnChipParts == Part`. Null if no launch can use it.
template <class Real, int Part>
const void* on_chip_kernel(int entry, OnChipKind kind);

}  // namespace weft::cuda
