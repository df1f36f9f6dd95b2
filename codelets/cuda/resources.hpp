#pragma once

#include <map>
#include <memory>

#include "cuda/cufft_plan.hpp"
#include "cuda/device.hpp"
#include "ops/roots.hpp"

namespace weft::cuda {

/// The cuFFT plans and tables that the routines of one back end share. Its GPU must be current.
class Resources {
 public:
  explicit Resources(int gpu) : gpu_(gpu) {}

  const CufftPlan& plan(const CufftProblem& problem) {
    const auto [entry, added] = plans_.try_emplace(problem, problem);
    if (added) held_bytes_ += table_bytes(problem);
    return entry->second;
  }

  /// The GPU's copy of the vector that `make` returns. It is called once for each name.
  template <class Make>
  const void* table(const std::string& name, Make make) {
    auto& copy = tables_[name];
    if (!copy) {
      const auto entries = make();
      const auto bytes = static_cast<Index>(entries.size() * sizeof entries[0]);
      copy = allocate(gpu_, bytes);
      held_bytes_ += bytes;
      transfer({1, {bytes}, {1}, {1}}, reinterpret_cast<const std::byte*>(entries.data()), copy.get(), nullptr);
      synchronize(nullptr);
    }
    return copy.get();
  }

  ops::Roots roots(Index modulus) {
    return {table("roots " + std::to_string(modulus), [=] { return ops::Roots::make_table(modulus); }), modulus};
  }

  void need_work(Index bytes) { work_bytes_ = std::max(work_bytes_, bytes); }
  [[nodiscard]] Index work_bytes() const { return work_bytes_; }
  [[nodiscard]] Index held_bytes() const { return held_bytes_; }

 private:
  int gpu_;
  Index work_bytes_ = 0;
  Index held_bytes_ = 0;
  std::map<CufftProblem, CufftPlan> plans_;
  std::map<std::string, std::shared_ptr<std::byte>> tables_;
};

}  // namespace weft::cuda
