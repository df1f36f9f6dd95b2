// Moving a bundle of lines between an array and a work buffer, and the pointwise steps on it while it is there.
#pragma once

#include <algorithm>
#include <type_traits>

#include "cpu/fftw_plan.hpp"
#include "ops/line.hpp"
#include "ops/roots.hpp"

namespace weft::cpu {

/// Neighbouring lines of a sweep's fastest batch axis.
struct Bundle {
  LineOrigin origin;  ///< of the first line
  LineOrigin step;
  Index lines;
};

/// A bundle's samples in a work buffer. `Sample` is a real or an Complex.
template <class Sample>
struct Frames {
  Sample* data;
  FrameStrides strides;

  [[nodiscard]] WEFT_HD Sample* at(Index sample, Index line) const {
    return data + sample * strides.sample + line * strides.line;
  }
  [[nodiscard]] WEFT_HD bool interleaved() const { return strides.sample != 1; }
};

template <class Sample, class Element>
WEFT_HD Sample convert(const Element& value) {
  if constexpr (std::is_floating_point_v<Sample>) {
    return ops::to_complex<Sample>(value).re;
  } else {
    return ops::to_complex<decltype(Sample::re)>(value);
  }
}

/// The contiguous case stands apart so that it is vectorised.
template <class From, class To, class Map>
WEFT_HD void map_run(const From* __restrict from, Index from_stride, To* __restrict to, Index to_stride, Index count,
                     Map map) {
  if (from_stride == 1 && to_stride == 1) {
    for (Index i = 0; i < count; ++i) to[i] = map(from[i]);
  } else {
    for (Index i = 0; i < count; ++i) to[i * to_stride] = map(from[i * from_stride]);
  }
}

/// The hardware prefetcher does not follow a column from one page to the next.
template <int ForWriting, class Element>
WEFT_HD void prefetch_ahead(const Element* row, Index stride, Index count) {
  constexpr Index kRowsAhead = 16;
  const auto* ahead = reinterpret_cast<const char*>(row + kRowsAhead * stride);
  const Index bytes = count * static_cast<Index>(sizeof(Element));
  for (Index offset = 0; offset < bytes; offset += 64) __builtin_prefetch(ahead + offset, ForWriting);
  __builtin_prefetch(ahead + bytes - 1, ForWriting);
}

template <class Element, class Sample>
WEFT_HD void gather(const Sweep& sweep, const Element* in, const Bundle& bundle, const Frames<Sample>& frames) {
  const LoadMap map = sweep.load;
  const Index samples = samples_in(sweep);
  const auto load = [](const Element& value) { return convert<Sample>(value); };
  if (loads_columns(sweep)) {
    for (Index i = 0; i < samples; ++i) {
      const Index source = ops::source_index(map, bundle.origin.read + i);
      if (source < 0) {
        for (Index line = 0; line < bundle.lines; ++line) *frames.at(i, line) = {};
        continue;
      }
      const Element* row = in + bundle.origin.in + source * map.stride;
      prefetch_ahead<0>(row, map.stride, bundle.lines);
      map_run(row, bundle.step.in, frames.at(i, 0), frames.strides.line, bundle.lines, load);
    }
    return;
  }
  for (Index line = 0; line < bundle.lines; ++line) {
    const LineOrigin origin = ops::advance(bundle.origin, bundle.step, line);
    const ops::Run direct = ops::direct_loads(map, origin, samples);
    map_run(in + origin.in + (origin.read + direct.begin - map.first) * map.stride, map.stride,
            frames.at(direct.begin, line), frames.strides.sample, direct.end - direct.begin, load);
    for (const ops::Run edge : {ops::Run{0, direct.begin}, ops::Run{direct.end, samples}}) {
      if (map.boundary == Boundary::zero && !frames.interleaved()) {
        std::fill(frames.at(edge.begin, line), frames.at(edge.end, line), Sample{});
        continue;
      }
      for (Index i = edge.begin; i < edge.end; ++i) {
        const Index source = ops::source_index(map, origin.read + i);
        *frames.at(i, line) = source < 0 ? Sample{} : load(in[origin.in + source * map.stride]);
      }
    }
  }
}

template <class Real, class Sample, class Element>
WEFT_HD void scatter(const Sweep& sweep, const Frames<Sample>& frames, const Bundle& bundle, Element* out) {
  const StoreMap map = sweep.store;
  const auto store = [scale = static_cast<Real>(sweep.scale)](const Sample& value) {
    return convert<Element>(value * scale);
  };
  if (stores_columns(sweep)) {
    const ops::Run kept = ops::kept_stores(map, bundle.origin, samples_out(sweep));
    for (Index i = kept.begin; i < kept.end; ++i) {
      Element* row = out + bundle.origin.out + (bundle.origin.write + i) * map.stride;
      prefetch_ahead<1>(row, map.stride, bundle.lines);
      map_run(frames.at(i, 0), frames.strides.line, row, bundle.step.out, bundle.lines, store);
    }
    return;
  }
  for (Index line = 0; line < bundle.lines; ++line) {
    const LineOrigin origin = ops::advance(bundle.origin, bundle.step, line);
    const ops::Run kept = ops::kept_stores(map, origin, samples_out(sweep));
    map_run(frames.at(kept.begin, line), frames.strides.sample,
            out + origin.out + (origin.write + kept.begin) * map.stride, map.stride, kept.end - kept.begin, store);
  }
}

/// Calls `visit(sample, line, place)` on `samples` of each line in memory order. `place(frames)` points at that sample
/// in any frames of the same kind, in a way that the compiler can see to be contiguous.
template <class Visit>
WEFT_HD void for_each_sample(bool interleaved, ops::Run samples, Index lines, Visit visit) {
  if (interleaved) {
    for (Index i = samples.begin; i < samples.end; ++i) {
      for (Index line = 0; line < lines; ++line) {
        visit(i, line, [=](const auto& frames) { return frames.data + i * frames.strides.sample + line; });
      }
    }
  } else {
    for (Index line = 0; line < lines; ++line) {
      for (Index i = samples.begin; i < samples.end; ++i) {
        visit(i, line, [=](const auto& frames) { return frames.data + line * frames.strides.line + i; });
      }
    }
  }
}

}  // namespace weft::cpu
