// A vector register that holds the same sample of several lines.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <utility>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "ops/unroll.hpp"
#include "weft/complex.hpp"
#include "weft/dims.hpp"

namespace weft::cpu {

template <class Real, int Bytes>
struct Lanes {
  using Scalar = Real;
  static constexpr int kCount = Bytes / sizeof(Real);
  using Vector [[gnu::vector_size(Bytes)]] = Real;
  alignas(Bytes) Vector values;

  Lanes() = default;
  WEFT_HD explicit Lanes(double all) : values(static_cast<Real>(all) - Vector{}) {}
  WEFT_HD explicit Lanes(const Vector& vector) : values(vector) {}

  WEFT_HD static Lanes load(const Real* from) {
    Lanes lanes;
    std::memcpy(&lanes.values, from, Bytes);
    return lanes;
  }
  WEFT_HD void store(Real* to) const { std::memcpy(to, &values, Bytes); }

  /// Picks the lanes in [begin, end), a range that may reach past either end of the register.
  struct Span {
#ifdef __AVX512F__
    __mmask16 words;
#elifdef __AVX2__
    __m256i words;
#else
    std::pair<Index, Index> lanes;
#endif

    Span() = default;
    WEFT_HD Span(Index begin, Index end) {
      [[maybe_unused]] const auto word = [](Index lane) {
        return static_cast<int>(std::clamp<Index>(lane, 0, kCount) * (sizeof(Real) / 4));
      };
#ifdef __AVX512F__
      words = static_cast<__mmask16>(((1U << word(end)) - 1) & -(1U << word(begin)));
#elifdef __AVX2__
      const __m256i numbers = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
      words = _mm256_andnot_si256(_mm256_cmpgt_epi32(_mm256_set1_epi32(word(begin)), numbers),
                                  _mm256_cmpgt_epi32(_mm256_set1_epi32(word(end)), numbers));
#else
      lanes = {std::max<Index>(begin, 0), std::min<Index>(end, kCount)};
#endif
    }
  };

  /// Each touches only the reals of the span. The lanes that are loaded must hold 0 before.
  WEFT_HD void load_span(const Real* from, const Span& span) {
#ifdef __AVX512F__
    values = reinterpret_cast<Vector>(_mm512_mask_loadu_epi32(reinterpret_cast<__m512i>(values), span.words, from));
#elifdef __AVX2__
    values = reinterpret_cast<Vector>(reinterpret_cast<__m256i>(values) |
                                      _mm256_maskload_epi32(reinterpret_cast<const int*>(from), span.words));
#else
    for (Index lane = span.lanes.first; lane < span.lanes.second; ++lane) values[lane] = from[lane];
#endif
  }
  WEFT_HD void store_span(Real* to, const Span& span) const {
#ifdef __AVX512F__
    _mm512_mask_storeu_epi32(to, span.words, reinterpret_cast<__m512i>(values));
#elifdef __AVX2__
    _mm256_maskstore_epi32(reinterpret_cast<int*>(to), span.words, reinterpret_cast<__m256i>(values));
#else
    for (Index lane = span.lanes.first; lane < span.lanes.second; ++lane) to[lane] = values[lane];
#endif
  }

  /// Each touches only the first `count` reals, which may be none or more than all. The other lanes load as 0.
  WEFT_HD static Lanes load_first(const Real* from, Index count) {
    Lanes lanes(0.0);
    lanes.load_span(from, {0, count});
    return lanes;
  }
  WEFT_HD void store_first(Real* to, Index count) const { store_span(to, {0, count}); }

  /// The `Parts` reals at `address(lane)` for each lane, one after another.
  template <int Parts, class Address>
  WEFT_HD static std::array<Lanes, Parts> gather(Address address) {
    const auto part = [&]<int... Lane>(int first, std::integer_sequence<int, Lane...>) {
      return Lanes(Vector{address((first + Lane) / Parts)[Lane % Parts]...});
    };
    if constexpr (Parts == 1) {
      return {part(0, kIndices)};
    } else {
      return {part(0, kIndices), part(kCount, kIndices)};
    }
  }

  /// To an aligned address, without first reading what is there. `fence` must follow.
  WEFT_HD void store_past_cache(Real* to) const {
#ifdef __AVX512F__
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to), reinterpret_cast<__m512i>(values));
#else
    store(to);
#endif
  }
  WEFT_HD static void fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

  WEFT_HD friend Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes(a.values + b.values); }
  WEFT_HD friend Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes(a.values - b.values); }
  WEFT_HD friend Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes(a.values * b.values); }
  WEFT_HD Lanes operator-() const { return Lanes(-values); }

  /// a0 b0 a1 b1 ..., in two registers. Each `Block` of lanes is zipped apart, in pieces of `Piece` lanes.
  template <int Block = kCount, int Piece = 1>
  WEFT_HD static Complex<Lanes> zip(const Lanes& a, const Lanes& b) {
    return shuffle<[](int lane, int second) {
      const int piece = (second * Block + lane % Block) / Piece;
      return lane / Block * Block + piece / 2 * Piece + lane % Piece + piece % 2 * kCount;
    }>(a, b, kIndices);
  }
  WEFT_HD static Complex<Lanes> unzip(const Lanes& a, const Lanes& b) {
    return shuffle<[](int lane, int second) { return 2 * lane + second; }>(a, b, kIndices);
  }

 private:
  static constexpr std::make_integer_sequence<int, kCount> kIndices{};

  /// `Source(lane, 0 or 1)` counts the lanes of `a` and then those of `b`.
  template <auto Source, int... Lane>
  WEFT_HD static Complex<Lanes> shuffle(const Lanes& a, const Lanes& b, std::integer_sequence<int, Lane...>) {
    return {Lanes(__builtin_shufflevector(a.values, b.values, Source(Lane, 0)...)),
            Lanes(__builtin_shufflevector(a.values, b.values, Source(Lane, 1)...))};
  }
};

/// AVX2 takes two instructions to zip across the halves of a register, so there the square's quarters are transposed
/// where they lie, and then two of them change places.
template <class V>
WEFT_HD void transpose(std::array<V, V::kCount>& square) {
  constexpr int kBlock = sizeof(V) == 32 ? V::kCount / 2 : V::kCount;
  WEFT_UNROLL
  for (int round = 1; round < kBlock; round *= 2) {
    const std::array<V, V::kCount> before = square;
    WEFT_UNROLL
    for (int row = 0; row < V::kCount; row += 2) {
      const int from = row / kBlock * kBlock + row % kBlock / 2;
      const Complex<V> pair = V::template zip<kBlock>(before[from], before[from + kBlock / 2]);
      square[row] = pair.re;
      square[row + 1] = pair.im;
    }
  }
  WEFT_UNROLL
  for (int row = 0; row + kBlock < V::kCount; ++row) {
    const Complex<V> pair = V::template zip<V::kCount, kBlock>(square[row], square[row + kBlock]);
    square[row] = pair.re;
    square[row + kBlock] = pair.im;
  }
}

/// Keeps a pointer's steps as they are written. The compiler would otherwise give each row of a square a pointer of its
/// own, which is more than there are registers.
template <class Element>
WEFT_HD Element* opaque(Element* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

}  // namespace weft::cpu
