#pragma once

#include <memory>

#include "spec/backend.hpp"

namespace weft::cpu {

/// Runs sweeps as FFTW calls on cache-sized bundles of lines. `measure` asks FFTW to time its candidates.
std::unique_ptr<Backend> make_backend(bool measure);

std::string fftw_version();

}  // namespace weft::cpu
