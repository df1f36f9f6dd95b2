// The benchmarks' data, and the check of their results. An element is a hash of its index, so the check needs no copy
// of the input.
#pragma once

#include "bench/case.hpp"

namespace weft::cli::bench {

enum class Noise { input, kernel };

/// Fills an array whose pieces are packed in C order with values uniform in [-0.5, 0.5).
void fill(const Runtime& runtime, const Output& array, Noise stream);

/// Some elements of a job's result, summed directly.
class Reference {
 public:
  explicit Reference(const Case& job);

  /// The relative L2 error at those elements.
  [[nodiscard]] double error_of(const Runtime& runtime, const Input& result) const;

 private:
  std::vector<Dims> places_;
  std::vector<std::complex<long double>> values_;
  long double power_ = 0;  ///< what the values' squares add up to on average
};

}  // namespace weft::cli::bench
