// The fused kernel for small two-dimensional tiles: one block loads a tile, convolves it along both axes, and stores
// it.
#include "cuda/on_chip_transform.cuh"
#include "ops/line.hpp"
#include "ops/roots.hpp"
#include "spec/on_chip_tile.hpp"

namespace weft::cuda {
namespace {

constexpr int kSpan = kTileLength / kTilePoints;  ///< between the points of one thread

template <class Real>
using Points = Complex<Real>[kTilePoints];

/// Which tile a block has.
struct TilePlace {
  LineOrigin across;
  LineOrigin down;
};

/// For tiles that meet an edge, or whose type must be converted.
template <class Real>
__device__ __noinline__ Complex<Real> load_anywhere(const TileArguments& arguments, const TilePlace& place, int y,
                                                    int x) {
  const Sweep& rows = arguments.rows.sweep;
  const LoadMap& down = arguments.columns.load;
  const Index row = ops::source_index(down, place.down.read + y);
  if (row < 0) return {};
  return ops::with_elements(rows.in.type, arguments.rows.in, [&](const auto* in) {
    const auto at = [&](int sample) {
      const Index column = ops::source_index(rows.load, place.across.read + sample);
      return column < 0 ? Complex<Real>{} : ops::to_complex<Real>(in[place.across.in + row * down.stride + column]);
    };
    return rows.fold ? Complex<Real>{at(x).re, at(x + kTileLength).re} : at(x);
  });
}

template <class Real>
__device__ __forceinline__ void load(Points<Real>& v, const TileArguments& arguments, const TilePlace& place,
                                     Seat seat) {
  const Sweep& rows = arguments.rows.sweep;
  const LoadMap& down = arguments.columns.load;
  const auto is_inside = [](const LoadMap& map, Index read, int samples) {
    return read >= map.first && read + samples <= map.first + map.held && read + samples <= map.end;
  };
  if (arguments.rows.converts || !is_inside(down, place.down.read, kTileLength) ||
      !is_inside(rows.load, place.across.read, rows.fold ? 2 * kTileLength : kTileLength)) {
#pragma unroll
    for (int m = 0; m < kTilePoints; ++m)
      v[m] = load_anywhere<Real>(arguments, place, seat.thread + m * kSpan, seat.line);
    return;
  }
  const Index first = place.across.in + (place.down.read - down.first + seat.thread) * down.stride +
                      (place.across.read - rows.load.first + seat.line);
  if (rows.fold) {
    const Real* in = static_cast<const Real*>(arguments.rows.in) + first;
#pragma unroll
    for (int m = 0; m < kTilePoints; ++m, in += kSpan * down.stride) v[m] = {in[0], in[kTileLength]};
  } else {
    const auto* in = static_cast<const Complex<Real>*>(arguments.rows.in) + first;
#pragma unroll
    for (int m = 0; m < kTilePoints; ++m, in += kSpan * down.stride) v[m] = *in;
  }
}

template <class Real>
__device__ __forceinline__ void store(const Points<Real>& v, const TileArguments& arguments, const TilePlace& place,
                                      Seat seat) {
  const Sweep& rows = arguments.rows.sweep;
  const StoreMap& down = arguments.columns.store;
  const auto keeps = [&](Index x) { return x >= rows.store.skip && place.across.write + x < rows.store.end; };
  const bool keeps_low = keeps(seat.line);
  const bool keeps_high = keeps(seat.line + kTileLength);
  const auto first_row = static_cast<unsigned>(down.skip);
  const auto end_row = static_cast<unsigned>(ops::clamped(down.end - place.down.write, 0, kTileLength));
  Index at = place.across.out + (place.down.write + seat.thread) * down.stride + place.across.write + seat.line;
#pragma unroll
  for (int m = 0; m < kTilePoints; ++m, at += kSpan * down.stride) {
    if (const unsigned y = seat.thread + m * kSpan; y < first_row || y >= end_row) continue;
    if (!rows.unfold) {
      if (keeps_low) static_cast<Complex<Real>*>(arguments.rows.out)[at] = v[m];
      continue;
    }
    if (keeps_low) static_cast<Real*>(arguments.rows.out)[at] = v[m].re;
    if (keeps_high) static_cast<Real*>(arguments.rows.out)[at + kTileLength] = v[m].im;
  }
}

/// Columns are transformed first, since their threads load whole rows together.
template <class Real>
__global__ void __launch_bounds__(kTileThreads, sizeof(Real) == 4 ? 3 : 2)
    tile_on_chip(const __grid_constant__ TileArguments arguments) {
  extern __shared__ uint4 words[];
  __shared__ TilePlace place;
  auto* shared = reinterpret_cast<Complex<Real>*>(words);
  const Sweep& rows = arguments.rows.sweep;
  if (threadIdx.x == 0) {
    const auto across = static_cast<unsigned>(rows.batch[0].extent);
    const auto down = static_cast<unsigned>(arguments.columns.batch[0].extent);
    place = {ops::locate(rows, blockIdx.x % across + blockIdx.x / across / down * across),
             ops::locate(arguments.columns, blockIdx.x / across % down)};
  }
  __syncthreads();

  const Seat in_column{threadIdx.x % kTileLength, threadIdx.x / kTileLength};
  const Seat in_row{threadIdx.x / kSpan, threadIdx.x % kSpan};
  const auto* roots = static_cast<const Complex<Real>*>(arguments.rows.roots);
  const auto twist = [&] { return arguments.twist.power<Real>(in_column.line); };
  Points<Real> v;
  const auto along_columns = [&] { transform<kTileLength>(v, in_column, in_column, shared, kTilePitch + 1, roots); };
  const auto along_rows = [&] { transform<kTileLength>(v, in_row, in_row, shared, kTilePitch, roots); };
  const auto turn = [&](Complex<Real>* mine, int my_span, const Complex<Real>* next, int next_span) {
    __syncthreads();
#pragma unroll
    for (int m = 0; m < kTilePoints; ++m) mine[m * my_span] = v[m];
    __syncthreads();
#pragma unroll
    for (int m = 0; m < kTilePoints; ++m) v[m] = next[m * next_span];
  };
  Complex<Real>* const column = shared + in_column.thread * kTilePitch + in_column.line;
  Complex<Real>* const row = shared + in_row.line * kTilePitch + in_row.thread;

  load(v, arguments, place, in_column);
  if (rows.fold) {
    const Complex<Real> root = twist();
#pragma unroll
    for (int m = 0; m < kTilePoints; ++m) v[m] = ops::fold(v[m].re, v[m].im, root);
  }
  along_columns();
  turn(column, kSpan * kTilePitch, row, kSpan);
  along_rows();
  const auto* filter = static_cast<const Complex<Real>*>(arguments.rows.filter) + place.across.filter +
                       in_row.line * arguments.columns.filter_stride + in_row.thread;
#pragma unroll
  for (int m = 0; m < kTilePoints; ++m) v[m] = conj(v[m] * filter[m * kSpan]);
  along_rows();
  turn(row, kSpan, column, kSpan * kTilePitch);
  along_columns();
  if (arguments.columns.check_finite && !weft::is_finite(v[0])) *arguments.rows.not_finite = 1;
  const Complex<Real> root = (rows.unfold ? twist() : Complex<Real>{1, 0}) * static_cast<Real>(rows.scale);
#pragma unroll
  for (int m = 0; m < kTilePoints; ++m) v[m] = ops::unfold(conj(v[m]), root);
  store(v, arguments, place, in_column);
}

}  // namespace

const void* tile_kernel(Precision precision) {
  return reinterpret_cast<const void*>(precision == Precision::float32 ? tile_on_chip<float> : tile_on_chip<double>);
}

}  // namespace weft::cuda
