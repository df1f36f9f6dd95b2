#include "cpu/copy.hpp"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace weft::cpu {
namespace {

template <std::size_t Width>
void copy_elements(const CopyShape& shape, const std::byte* from, std::byte* to) {
  const Index count = shape.extent.back();
  const Index from_stride = shape.from.back();
  const Index to_stride = shape.to.back();
  for_each_offset(shape, shape.extent.size() - 1, [&](Index from_row, Index to_row) {
    for (Index i = 0; i < count; ++i)
      std::memcpy(to + to_row + i * to_stride, from + from_row + i * from_stride, Width);
  });
}

template <class CopyRow>
void copy_by(const CopyShape& shape, const std::byte* from, std::byte* to, CopyRow copy_row) {
  if (has_dense_rows(shape)) {
    const Index row_bytes = shape.extent.back() * shape.width;
    for_each_offset(shape, shape.extent.size() - 1,
                    [&](Index from_row, Index to_row) { copy_row(to + to_row, from + from_row, row_bytes); });
    return;
  }
  switch (shape.width) {
    case 1: return copy_elements<1>(shape, from, to);
    case 2: return copy_elements<2>(shape, from, to);
    case 4: return copy_elements<4>(shape, from, to);
    case 8: return copy_elements<8>(shape, from, to);
    default: return copy_elements<16>(shape, from, to);
  }
}

void copy_row(std::byte* to, const std::byte* from, Index bytes) { std::memcpy(to, from, bytes); }

}  // namespace

void copy(const CopyShape& shape, const std::byte* from, std::byte* to) { copy_by(shape, from, to, copy_row); }

void copy_past_cache(const CopyShape& shape, const std::byte* from, std::byte* to) {
#ifdef __SSE2__
  copy_by(shape, from, to, [](std::byte* row_to, const std::byte* row_from, Index bytes) {
    constexpr Index kLine = 64;
    Index done = std::min<Index>(bytes, static_cast<Index>(-reinterpret_cast<std::uintptr_t>(row_to) % kLine));
    copy_row(row_to, row_from, done);
    for (; done + kLine <= bytes; done += kLine) {
      const auto* source = reinterpret_cast<const __m128i*>(row_from + done);
      auto* target = reinterpret_cast<__m128i*>(row_to + done);
      for (int i = 0; i < 4; ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
    }
    copy_row(row_to + done, row_from + done, bytes - done);
  });
  _mm_sfence();
#else
  copy(shape, from, to);
#endif
}

}  // namespace weft::cpu
