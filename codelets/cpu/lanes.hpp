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

  /// Each touches only the first `count` reals, which may be none or more than all. The other lanes load as 0.
  WEFT_HD static Lanes load_first(const Real* from, Index count) {
#if defined(__AVX512F__)
    return Lanes(reinterpret_cast<Vector>(_mm512_maskz_loadu_epi32(first_words(count), from)));
#elif defined(__AVX2__)
    return Lanes(
        reinterpret_cast<Vector>(_mm256_maskload_epi32(reinterpret_cast<const int*>(from), first_words(count))));
#else
    Lanes lanes(0.0);
    for (Index lane = 0; lane < count && lane < kCount; ++lane) lanes.values[lane] = from[lane];
    return lanes;
#endif
  }
  WEFT_HD void store_first(Real* to, Index count) const {
#if defined(__AVX512F__)
    _mm512_mask_storeu_epi32(to, first_words(count), reinterpret_cast<__m512i>(values));
#elif defined(__AVX2__)
    _mm256_maskstore_epi32(reinterpret_cast<int*>(to), first_words(count), reinterpret_cast<__m256i>(values));
#else
    for (Index lane = 0; lane < count && lane < kCount; ++lane) to[lane] = values[lane];
#endif
  }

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
#if defined(__AVX512F__)
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to), reinterpret_cast<__m512i>(values));
#elif defined(__AVX2__)
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to), reinterpret_cast<__m256i>(values));
#else
    store(to);
#endif
  }
  WEFT_HD static void fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

  WEFT_HD friend Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes(a.values + b.values); }
  WEFT_HD friend Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes(a.values - b.values); }
  WEFT_HD friend Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes(a.values * b.values); }
  WEFT_HD Lanes operator-() const { return Lanes(-values); }

  /// a0 b0 a1 b1 ..., in two registers.
  WEFT_HD static Complex<Lanes> zip(const Lanes& a, const Lanes& b) { return shuffle<true>(a, b, kIndices); }
  WEFT_HD static Complex<Lanes> unzip(const Lanes& a, const Lanes& b) { return shuffle<false>(a, b, kIndices); }

 private:
  static constexpr std::make_integer_sequence<int, kCount> kIndices{};

#ifdef __AVX2__
  /// The mask of the 32-bit words of the first `count` reals.
  WEFT_HD static auto first_words(Index count) {
    const int words = static_cast<int>(std::clamp<Index>(count, 0, kCount) * (sizeof(Real) / 4));
#ifdef __AVX512F__
    return static_cast<__mmask16>((1U << words) - 1);
#else
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
#endif
  }
#endif

  template <bool Zip, int... Lane>
  WEFT_HD static Complex<Lanes> shuffle(const Lanes& a, const Lanes& b, std::integer_sequence<int, Lane...>) {
    return {Lanes(__builtin_shufflevector(a.values, b.values, (Zip ? Lane / 2 + Lane % 2 * kCount : 2 * Lane)...)),
            Lanes(__builtin_shufflevector(a.values, b.values,
                                          (Zip ? (kCount + Lane) / 2 + Lane % 2 * kCount : 2 * Lane + 1)...))};
  }
};

template <class V>
WEFT_HD void transpose(std::array<V, V::kCount>& square) {
  WEFT_UNROLL
  for (int round = 1; round < V::kCount; round *= 2) {
    const std::array<V, V::kCount> before = square;
    WEFT_UNROLL
    for (int row = 0; row < V::kCount / 2; ++row) {
      const Complex<V> pair = V::zip(before[row], before[row + V::kCount / 2]);
      square[2 * row] = pair.re;
      square[2 * row + 1] = pair.im;
    }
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
