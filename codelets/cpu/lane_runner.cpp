#include "cpu/lane_runner.hpp"

#include <utility>

#include "cpu/backend.hpp"
#include "ops/roots.hpp"

namespace weft::cpu {

LaneTables::LaneTables(Index length, Precision precision)
    : roots(ops::powers_of_root(ops::twist_modulus(length), ops::twist_modulus(length), precision)) {
  Index rest = length;
  for (const int radix : {10, 8, 6, 5, 4, 3, 2}) {
    for (; rest % radix == 0 && (radix != 8 || rest != 16); rest /= radix) radices.push_back(radix);
  }
  for (Index frequency = 0; frequency < length; ++frequency) {
    Index place = 0;
    rest = frequency;
    for (const int radix : radices) place = place * radix + std::exchange(rest, rest / radix) % radix;
    places.push_back(static_cast<int>(place));
    in_order.push_back(static_cast<int>(frequency));
  }
}

int vector_bytes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 0;
}

}  // namespace weft::cpu
