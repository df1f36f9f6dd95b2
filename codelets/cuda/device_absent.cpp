// Stands in for the CUDA back end in a build without the toolkit.
#include "cuda/device.hpp"

namespace weft::cuda {
namespace {

[[noreturn]] void refuse() { throw Error(ErrorCode::no_device, "this build of Weft has no CUDA support"); }

}  // namespace

int gpu_count() { return 0; }
std::string versions() { return "no CUDA"; }
Residence residence_of(const void* /*address*/) { return Residence::pageable; }
void unpin(void* /*address*/) noexcept {}

GpuFacts facts_of(int /*gpu*/) { refuse(); }
Index free_memory(int /*gpu*/) { refuse(); }
std::shared_ptr<std::byte> allocate(int /*gpu*/, Index /*bytes*/) { refuse(); }
void pin(void* /*address*/, Index /*bytes*/) { refuse(); }
std::shared_ptr<void> make_current(int /*gpu*/) { refuse(); }
int current_gpu() { refuse(); }
void adopt(int /*gpu*/) { refuse(); }
std::shared_ptr<void> make_stream() { refuse(); }
void synchronize(void* /*stream*/) { refuse(); }
std::function<void()> mark(void* /*stream*/) { refuse(); }
void transfer(const CopyShape& /*shape*/, const std::byte* /*from*/, std::byte* /*to*/, void* /*stream*/) { refuse(); }
std::unique_ptr<Backend> make_backend(int /*gpu*/, Index /*shared_limit*/, bool /*measure*/) { refuse(); }

}  // namespace weft::cuda
