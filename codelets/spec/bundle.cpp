#include "spec/bundle.hpp"

#include "spec/box.hpp"

namespace weft {

BundleLayout bundle_layout(const Sweep& sweep) {
  const Index point_bytes = width_of(complex_type(sweep.precision));
  const Index line_bytes = sweep.length * point_bytes;
  const bool columns = loads_columns(sweep) || stores_columns(sweep);
  // Rows go in bundles that fit the first-level cache. Columns need a cache line or two of each row, as long as that
  // fits the second-level cache.
  Index lines = std::max<Index>((8 << 10) / line_bytes, 1);
  if (columns && line_bytes <= (1 << 20)) lines = std::max(lines, (line_bytes <= (16 << 10) ? 128 : 64) / point_bytes);
  lines = std::min(lines, sweep.batch[0].extent);

  if (columns && lines > 1) return {lines, {lines, 1}, {lines, 1}, round_up(lines * line_bytes, 64) + 64};
  const Index pitch = round_up(line_bytes, 64) / point_bytes;
  return {lines, {1, 2 * pitch}, {1, pitch}, lines * pitch * point_bytes + 64};
}

}  // namespace weft
