// A vector register that holds the same sample of several lines.
#pragma once

#include <array>
#include <atomic>
#include <cstring>
#include <utility>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "ops/unroll.hpp"
#include "weft/complex.hpp"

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
