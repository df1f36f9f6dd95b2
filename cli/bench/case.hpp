#pragma once

#include <optional>
#include <string>

#include "weft/weft.hpp"

namespace weft::cli::bench {

/// One job to time. It is a transform if `kind` is set.
struct Case {
  std::optional<FftKind> kind;
  Dims shape;  ///< of the real side of a real transform
  Dims kernel;
  Precision precision = Precision::float32;
  FftOptions fft;
  ConvolutionOptions convolution;
  bool complex = false;
  bool in_place = false;

  /// Throws if the job makes no sense.
  void check() const;

  [[nodiscard]] Dims in_shape() const;
  [[nodiscard]] Dims out_shape() const;
  [[nodiscard]] DType in_type() const;
  [[nodiscard]] DType out_type() const;
  [[nodiscard]] Index in_bytes() const;
  [[nodiscard]] Index out_bytes() const;

  /// Of a transform, counted from 0.
  [[nodiscard]] Dims axes() const;
  [[nodiscard]] Index points() const;
  [[nodiscard]] bool is_inverse() const { return kind == FftKind::ifft || kind == FftKind::irfft; }
  [[nodiscard]] long double scale() const;

  /// Of a convolution: output o has tap 0 on input `o + offset`.
  [[nodiscard]] Index offset(int axis) const;

  /// By the usual count of 5 N log2 N for a complex transform, half that for a real one, and two for a convolution.
  [[nodiscard]] double flops() const;

  [[nodiscard]] std::string name() const;

  [[nodiscard]] Plan plan(const Runtime& runtime, const Input& in, const Input& taps, const Output& out) const;
};

/// Convolutions of 1 to 3 dimensions and 1 MiB to 4 GiB, with kernels from 3 taps to the array's size.
std::vector<Case> random_cases(int count, unsigned seed);

}  // namespace weft::cli::bench
