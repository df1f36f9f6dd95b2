#pragma once

#include <memory>

#include "spec/backend.hpp"

namespace weft::cpu {

/// Calls `plan`, in which FFTW times its candidates. It may load and save wisdom round that.
using Measuring = std::function<void(const std::function<void()>& plan)>;

/// Runs sweeps on cache-sized bundles of lines: by the fused kernel where they suit `lane_bytes`, and else by FFTW.
/// Without `measuring`, FFTW estimates.
std::unique_ptr<Backend> make_backend(int lane_bytes, Measuring measuring = nullptr);

/// The widest vector registers that the fused kernel can use here; 0 if it cannot run.
int vector_bytes();

std::string fftw_version();

}  // namespace weft::cpu
