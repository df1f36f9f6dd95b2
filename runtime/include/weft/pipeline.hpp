// A chain of steps, stated once and planned as one job.
#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "weft/codelet.hpp"
#include "weft/jobs.hpp"

namespace weft {

namespace detail {
class ChainBuilder;
}

/// One value for each position along an axis.
struct AxisVector {
  Index axis = 0;
  std::vector<std::complex<double>> values;
};

/// How vectors along several axes make one factor.
enum class Combine {
  product,
  sum,
  inverse_sum,  ///< 1 over the sum, and 0 where that is 0
};

/// Steps in order. It holds no shapes, so one pipeline serves many plans; a step that does not suit the values before
/// it is refused when planning. Axes count as everywhere, and an empty list means all.
///
/// The values are real or complex as the steps leave them. Real values may go to a complex output, but not the reverse.
class Pipeline {
 public:
  Pipeline& fft(const FftOptions& options = {});
  Pipeline& ifft(const FftOptions& options = {});
  Pipeline& rfft(const FftOptions& options = {});
  /// `real_length` as for `fft_shape`.
  Pipeline& irfft(const FftOptions& options = {}, Index real_length = 0);
  Pipeline& dct(const DctOptions& options = {});
  Pipeline& idct(const DctOptions& options = {});
  Pipeline& dst(const DctOptions& options = {});
  Pipeline& idst(const DctOptions& options = {});

  /// The kernel is read when planning.
  Pipeline& convolve(const Input& kernel, const ConvolutionOptions& options = {});
  Pipeline& correlate(const Input& kernel, const ConvolutionOptions& options = {});
  Pipeline& derive(const DerivativeOptions& options);
  /// As `scipy.signal.resample`.
  Pipeline& resample(Index axis, Index length);

  /// The array broadcasts as in NumPy. Each run reads it where it lies, so it must outlive the plan.
  Pipeline& multiply(const Input& array);
  Pipeline& multiply_by_conjugate(const Input& array);
  /// The plan keeps its own copy of the vectors. The factor is real unless some value has an imaginary part.
  Pipeline& multiply(std::vector<AxisVector> vectors, Combine combine = Combine::product);
  Pipeline& scale(std::complex<double> factor);

  /// With zeros, to `shape`. The values start at `start`, or else at 0.
  Pipeline& pad(const Dims& shape, const Dims& start = {});
  Pipeline& crop(const Dims& shape, const Dims& start = {});
  /// Cyclically, as `numpy.roll`, by one amount for each axis.
  Pipeline& shift(const Dims& amounts);
  /// Makes 2n - 1 of a spectrum's n bins: between A[k] and A[k + 1] comes the estimate pi / 4 (A[k] - A[k + 1]).
  Pipeline& interbin(Index axis = -1);

  Pipeline& conjugate();
  Pipeline& magnitude();
  Pipeline& power();
  /// In radians, from -pi to pi.
  Pipeline& phase();
  Pipeline& real();
  Pipeline& imaginary();
  /// Makes real values complex with these imaginary parts, which each run reads.
  Pipeline& with_imaginary(const Input& parts);
  /// The last step: the imaginary parts go here, and the real parts to the plan's output.
  Pipeline& imaginary_to(const Output& parts);

  /// Each leaves its axes with one element, and the plan's output may have those or not. All but the sum and the mean
  /// need real values. They are accumulated in double precision.
  Pipeline& sum(const Dims& axes = {});
  Pipeline& mean(const Dims& axes = {});
  /// Divided by the count, as `numpy.var`.
  Pipeline& variance(const Dims& axes = {});
  Pipeline& minimum(const Dims& axes = {});
  Pipeline& maximum(const Dims& axes = {});
  /// The lowest on a tie, counting over the axes in C order. The output may be int32 or int64.
  Pipeline& index_of_maximum(const Dims& axes = {});

  /// A step of your own. `pointwise` in <weft/pointwise.hpp> makes one from a functor.
  Pipeline& apply(const Codelet& codelet);

  /// What it makes of an input. The type is in the input's precision, or int64 for an index.
  [[nodiscard]] ConstView result_of(const Dims& shape, DType type) const;

 private:
  friend class detail::ChainBuilder;
  using Step = std::function<void(detail::ChainBuilder&)>;

  Pipeline& add(Step step);
  Pipeline& add_trigonometric(bool sine, bool inverse, const DctOptions& options);

  std::vector<Step> steps_;
  bool needs_spare_axis_ = false;
};

}  // namespace weft
