// Stands in for the cuFFT peer in a build without CUDA.
#include "bench/peers.hpp"

namespace weft::cli::bench {

std::shared_ptr<Library> make_cufft(int /*gpu*/) { return nullptr; }
Contender make_bus_probe(int /*gpu*/, Index /*bytes*/) { return nullptr; }

Contender make_cufft_multi_gpu(const Case& /*job*/, const std::vector<int>& /*gpus*/, const void* /*host_input*/) {
  return nullptr;
}

}  // namespace weft::cli::bench
