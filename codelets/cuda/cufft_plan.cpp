#include "cuda/cufft_plan.hpp"

#include "spec/factors.hpp"

#include <cufftXt.h>

namespace weft::cuda {
namespace {

void check(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw Error(status == CUFFT_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::device_failure,
              std::string("cuFFT cannot ") + action + " (status " + std::to_string(status) + ")");
}

cufftType type_of(const CufftProblem& problem) {
  const bool single = problem.precision == Precision::float32;
  if (problem.transform == Transform::real_forward) return single ? CUFFT_R2C : CUFFT_D2Z;
  if (problem.transform == Transform::real_inverse) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_C2C : CUFFT_Z2Z;
}

}  // namespace

Index table_bytes(const CufftProblem& problem) {
  Index points = 0;
  for (const Index length : problem.lengths) {
    // A large prime factor needs a chirp and its padded spectrum.
    points += has_factors_up_to(length, 127) ? std::min<Index>(length, 1 << 15) : 5 * length;
  }
  return points * static_cast<Index>(size_of(complex_type(problem.precision)));
}

CufftPlan::CufftPlan(CufftProblem problem) {
  check(cufftCreate(&handle_), "start");
  cufftResult status = cufftSetAutoAllocation(handle_, 0);
  if (status == CUFFT_SUCCESS) {
    auto& [transform, precision, lengths, in, out, batch] = problem;
    status = cufftMakePlanMany64(handle_, static_cast<int>(lengths.size()), lengths.data(), in.embed.data(), in.stride,
                                 in.distance, out.embed.data(), out.stride, out.distance, type_of(problem), batch,
                                 &work_bytes_);
  }
  if (status != CUFFT_SUCCESS) cufftDestroy(handle_);
  check(status, ("plan a transform of " + to_string(Dims(problem.lengths.begin(), problem.lengths.end()))).c_str());
}

CufftPlan::~CufftPlan() { cufftDestroy(handle_); }

void CufftPlan::run(Transform direction, void* in, void* out, void* work, void* stream) const {
  check(cufftSetStream(handle_, static_cast<cudaStream_t>(stream)), "take a stream");
  if (work_bytes_ > 0) check(cufftSetWorkArea(handle_, work), "take a work area");
  const bool forward = direction == Transform::forward || direction == Transform::real_forward;
  check(cufftXtExec(handle_, in, out, forward ? CUFFT_FORWARD : CUFFT_INVERSE), "run a transform");
}

}  // namespace weft::cuda
