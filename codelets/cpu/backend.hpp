#pragma once

#include <memory>

#include "spec/backend.hpp"

namespace weft::cpu {

/// Runs sweeps on cache-sized bundles of lines: by the fused kernel where they suit `lane_bytes`, and else by FFTW.
/// `measure` asks FFTW to time its candidates.
std::unique_ptr<Backend> make_backend(int lane_bytes, bool measure);

/// The widest vector registers that the fused kernel can use here; 0 if it cannot run.
int vector_bytes();

std::string fftw_version();

}  // namespace weft::cpu
