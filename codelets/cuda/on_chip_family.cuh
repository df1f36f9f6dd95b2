// Instantiates the fused kernels for one part of the family of lengths.
#pragma once

#include "cuda/on_chip_plain.cuh"
#include "cuda/on_chip_real.cuh"

namespace weft::cuda {

template <class Real, int Entry>
const void* kernel_of_entry(OnChipKind kind) {
  constexpr OnChipLength kShape = kOnChipLengths[Entry];
  constexpr int kLimit =
      on_chip_thread_limit(kShape.points, sizeof(Real) == 4 ? Precision::float32 : Precision::float64);
  if constexpr (kShape.length / kShape.points > kLimit) {
    return nullptr;
  } else {
    if (kind == OnChipKind::plain)
      return reinterpret_cast<const void*>(plain_sweeps_on_chip<Real, kShape.length, kShape.points, kLimit>);
    return kind == OnChipKind::real
               ? reinterpret_cast<const void*>(real_sweep_on_chip<Real, kShape.length, kShape.points, kLimit>)
               : reinterpret_cast<const void*>(sweep_on_chip<Real, kShape.length, kShape.points, kLimit>);
  }
}

template <class Real, int Part, int... Numbers>
const void* kernel_of_part(int number, OnChipKind kind, std::integer_sequence<int, Numbers...>) {
  return std::array{kernel_of_entry<Real, Numbers * kOnChipParts + Part>...}[number](kind);
}

template <class Real, int Part>
const void* on_chip_kernel(int entry, OnChipKind kind) {
  constexpr int kCount = (static_cast<int>(kOnChipLengths.size()) - Part + kOnChipParts - 1) / kOnChipParts;
  return kernel_of_part<Real, Part>(entry / kOnChipParts, kind, std::make_integer_sequence<int, kCount>{});
}

}  // namespace weft::cuda
