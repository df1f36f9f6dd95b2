#include "spec/bundle.hpp"

#include "spec/box.hpp"
#include "spec/factors.hpp"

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

bool suits_lanes(const Sweep& sweep, int vector_bytes) {
  const auto& [lines, step] = sweep.batch[0];
  const bool contiguous = (sweep.load.stride == 1 || (step.in == 1 && step.read == 0)) &&
                          (sweep.store.stride == 1 || (step.out == 1 && step.write == 0)) &&
                          (sweep.filter_stride == 1 || step.filter == 0 || step.filter == 1);
  const Index lanes = vector_bytes / width_of(real_type(sweep.precision));
  return lanes > 0 && 2 * lines >= lanes && has_factors_up_to(sweep.length, 5) && sweep.length >= 8 &&
         sweep.length <= 16384 && contiguous && is_fusable(sweep) && sweep.in.type == frame_type_in(sweep) &&
         sweep.twiddle.exponent == Twiddle::Exponent::none;
}

}  // namespace weft
