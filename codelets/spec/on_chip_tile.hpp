// Recognises a convolution along two axes whose tiles are small enough to stay on the chip from load to store.
#pragma once

#include <optional>

#include "spec/backend.hpp"

namespace weft {

/// Points along each axis of a tile. Larger tiles leave room for only one block, which then waits for its loads.
inline constexpr int kTileLength = 64;
inline constexpr int kTilePoints = 8;  ///< held by one thread
inline constexpr int kTileThreads = kTileLength * kTileLength / kTilePoints;
inline constexpr int kTilePitch = kTileLength + kTilePoints;

struct OnChipTiles {
  /// Along the contiguous axis. Each of its lines stands for a column of tiles, and batch axis 0 holds its own tiles.
  Sweep rows;
  /// Along the other, with the strides of the same two arrays. Its only batch axis holds its tiles.
  Sweep columns;
};

Index tile_shared_bytes(Precision precision);

/// If the first three steps are a forward sweep of rows, a convolution of columns and an inverse sweep of rows, each of
/// kTileLength points.
std::optional<OnChipTiles> find_tiles(std::span<const Step> steps, Index shared_limit);

}  // namespace weft
