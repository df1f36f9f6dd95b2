// What each job means. Axes count from 0, or from -1 at the end.
#pragma once

#include <optional>

#include "weft/view.hpp"

namespace weft {

/// As in numpy.fft, over all the chosen axes. The half spectrum of `rfft` and `irfft` lies along the last one listed.
enum class FftKind { fft, ifft, rfft, irfft };

/// Which direction is divided by N; `ortho` divides both by its root.
enum class Norm { backward, ortho, forward };

struct FftOptions {
  Dims axes = {};  ///< empty for all
  Norm norm = Norm::backward;
};

/// The shape of a transform's result. `real_length` is that of `irfft`'s last axis; 0 for 2 * (bins - 1).
Dims fft_shape(FftKind kind, const Dims& input, const Dims& axes = {}, Index real_length = 0);

/// As in scipy.fft's `dctn` and `dstn`.
struct DctOptions {
  int type = 2;
  Dims axes = {};  ///< empty for all
  Norm norm = Norm::backward;
  std::optional<bool> orthogonalize = {};  ///< unset for yes under `ortho` alone
};

/// Multiplies the spectrum by (2 pi i fftfreq(n, spacing))^order. Of real values it keeps the real part.
struct DerivativeOptions {
  Index axis = -1;
  double spacing = 1;
  int order = 1;
};

/// As in scipy.signal: `same` has the input's shape and starts (K - 1) / 2 into `full`.
enum class Mode { full, same, valid };

struct ConvolutionOptions {
  Mode mode = Mode::same;
  Boundary boundary = Boundary::zero;

  /// Empty for all; at most three may have more than one tap. Along the others, the input and the kernel broadcast.
  /// The kernel has the input's rank, or one dimension for each axis listed.
  Dims axes = {};

  /// In `same` mode, moves the kernel's centre this many taps towards its end, as in scipy.ndimage. Empty, or one
  /// value for each axis.
  Dims origin = {};
};

/// The shape of a convolution's or a correlation's result.
Dims convolution_shape(const Dims& input, const Dims& kernel, const ConvolutionOptions& options = {});

/// A kernel that is already transformed: `values` is `rfftn(kernel, frame, axes)` if the output is real, and
/// `fftn(kernel, frame, axes)` if it is complex.
struct KernelSpectrum {
  Input values;
  Dims kernel_shape;  ///< before padding
  Dims frame = {};    ///< the padded length of each axis; empty for the kernel's own
};

struct DeconvolutionOptions {
  Index iterations = 10;
  Boundary boundary = Boundary::reflect;
  /// Empty for all. The PSF has the input's rank, or one dimension for each axis listed.
  Dims axes = {};
};

struct MatchOptions {
  bool normalize = false;  ///< Pearson's coefficient for each window, and 0 where the window or the template is flat
};

/// Statistics over the templates, each of the input's shape.
struct MatchOutputs {
  Output score;                     ///< the maximum
  std::optional<Output> best = {};  ///< its lowest index, in int32 or int64
  std::optional<Output> mean = {};
  std::optional<Output> variance = {};
};

}  // namespace weft
