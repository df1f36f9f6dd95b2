#pragma once

#include <compare>
#include <filesystem>
#include <memory>

#include "spec/bundle.hpp"

namespace weft::cpu {

struct FftwProblem {
  Transform transform;  ///< forward, inverse, real_forward or real_inverse
  Precision precision;
  Index length;
  Index lines;
  FrameStrides in;
  FrameStrides out;
  auto operator<=>(const FftwProblem& other) const = default;
};

/// What FFTW has measured, in two files whose names start with `stem`. Missing or damaged ones only cost time.
void load_wisdom(const std::filesystem::path& stem);
void save_wisdom(const std::filesystem::path& stem);

/// An out-of-place FFTW plan. Any number of threads may run it at once.
class FftwPlan {
 public:
  /// With `measure`, FFTW times its candidates, which pays only on large jobs.
  FftwPlan(const FftwProblem& problem, bool measure);

  /// Both arrays are aligned to 16 bytes. A real inverse transform overwrites `in`.
  void run(void* in, void* out) const { run_(plan_.get(), in, out); }

 private:
  template <class Api>
  void make(const FftwProblem& problem, bool measure);

  std::shared_ptr<void> plan_;
  void (*run_)(void* plan, void* in, void* out) = nullptr;
};

}  // namespace weft::cpu
