#pragma once

#include <cufft.h>

#include <compare>
#include <vector>

#include "spec/sweep.hpp"

namespace weft::cuda {

/// One side of cuFFT's advanced data layout, in elements.
struct CufftSide {
  std::vector<long long> embed;
  long long stride = 1;
  long long distance = 1;
  auto operator<=>(const CufftSide& other) const = default;
};

struct CufftProblem {
  Transform transform = Transform::forward;  ///< `forward` stands for both complex directions
  Precision precision = Precision::float32;
  std::vector<long long> lengths;
  CufftSide in;
  CufftSide out;
  long long batch = 1;
  auto operator<=>(const CufftProblem& other) const = default;
};

/// An estimate of the memory that a plan holds besides its work area, which cuFFT does not report.
Index table_bytes(const CufftProblem& problem);

/// A cuFFT plan on the current device that takes its work area from the caller. It runs on one stream at a time.
class CufftPlan {
 public:
  explicit CufftPlan(CufftProblem problem);
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan();

  [[nodiscard]] Index work_bytes() const { return static_cast<Index>(work_bytes_); }

  /// Both arrays are aligned to the complex type.
  void run(Transform direction, void* in, void* out, void* work, void* stream) const;

 private:
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace weft::cuda
