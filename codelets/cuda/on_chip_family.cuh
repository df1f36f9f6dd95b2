// Instantiates the fused kernels for one part of the family of lengths.
#pragma once

#include "cuda/on_chip_kernel.cuh"
#include "cuda/on_chip_real.cuh"

namespace weft::cuda {

template <class Real, int Entry>
const void* kernel_of_entry(bool real) {
  constexpr OnChipLength kShape = kOnChipLengths[Entry];
  constexpr int kLimit =
      on_chip_thread_limit(kShape.points, sizeof(Real) == 4 ? Precision::float32 : Precision::float64);
  if constexpr (kShape.length / kShape.points > kLimit) {
    return nullptr;
  } else {
    return reinterpret_cast<const void*>(real ? real_sweep_on_chip<Real, kShape.length, kShape.points, kLimit>
                                              : sweep_on_chip<Real, kShape.length, kShape.points, kLimit>);
  }
}

template <class Real, int Part, int... Numbers>
const void* kernel_of_part(int number, bool real, std::integer_sequence<int, Numbers...>) {
  return std::array{kernel_of_entry<Real, Numbers * kOnChipParts + Part>...}[number](real);
}

template <class Real, int Part>
const void* on_chip_kernel(int entry, bool real) {
  constexpr int kCount = (static_cast<int>(kOnChipLengths.size()) - Part + kOnChipParts - 1) / kOnChipParts;
  return kernel_of_part<Real, Part>(entry / kOnChipParts, real, std::make_integer_sequence<int, kCount>{});
}

}  // namespace weft::cuda
