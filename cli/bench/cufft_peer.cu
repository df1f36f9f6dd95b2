#include <cufftXt.h>

#include <set>

#include "bench/peers.hpp"

namespace weft::cli::bench {
namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Error(status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::device_failure,
              std::string("the cuFFT baseline failed: ") + cudaGetErrorString(status));
}

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS)
    throw Error(ErrorCode::device_failure, "the cuFFT baseline failed with status " + std::to_string(status));
}

std::shared_ptr<cufftHandle> make_handle() {
  auto handle = std::make_unique<cufftHandle>();
  check(cufftCreate(handle.get()));
  return {handle.release(), [](cufftHandle* plan) {
            cufftDestroy(*plan);
            delete plan;
          }};
}

cufftType type_of(const Case& job) {
  const bool single = job.precision == Precision::float32;
  if (job.kind == FftKind::rfft) return single ? CUFFT_R2C : CUFFT_D2Z;
  if (job.kind == FftKind::irfft) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_C2C : CUFFT_Z2Z;
}

constexpr unsigned kThreads = 256;
constexpr unsigned kRowPiece = 4 * kThreads;

/// A block takes a piece of one row, or a few short rows.
template <class Element>
__global__ void reframe_kernel(Framing framing, unsigned pieces, const Element* __restrict__ from,
                               Element* __restrict__ to) {
  const unsigned row = blockIdx.x / pieces * blockDim.y + threadIdx.y;
  const auto height = static_cast<unsigned>(framing.y.to);
  if (row >= framing.z.to * height) return;
  const Index source = framing.source_row(row / height, row % height);
  const Index first = Index{blockIdx.x % pieces} * kRowPiece;
  const Index end = min(static_cast<long long>(framing.x.to), static_cast<long long>(first + kRowPiece));
#pragma unroll 4
  for (Index x = first + threadIdx.x; x < end; x += blockDim.x) {
    const Index column = extended(x + framing.x.shift, framing.x.from, framing.boundary);
    to[row * framing.x.to + x] = source < 0 || column < 0 ? Element{} : from[source + column];
  }
}

template <class Pair>
__global__ void multiply_kernel(Pair* __restrict__ a, const Pair* __restrict__ b, Index count) {
  for (Index i = Index{blockIdx.x} * kThreads + threadIdx.x; i < count; i += Index{gridDim.x} * kThreads) {
    a[i] = {a[i].x * b[i].x - a[i].y * b[i].y, a[i].x * b[i].y + a[i].y * b[i].x};
  }
}

/// `Count` is 32 bits wide where that is enough, since its divisions are then cheaper.
template <class Pair, class Count>
__global__ void multiply_along_kernel(Pair* __restrict__ a, const Pair* __restrict__ b, Count count, Count stride,
                                      Count length) {
  for (Count i = Count{blockIdx.x} * kThreads + threadIdx.x; i < count; i += Count{gridDim.x} * kThreads) {
    const Pair factor = b[i / stride % length];
    a[i] = {a[i].x * factor.x - a[i].y * factor.y, a[i].x * factor.y + a[i].y * factor.x};
  }
}

template <class Pair, class Real>
__global__ void scale_kernel(void* data, Index bytes, Real factor) {
  const Index count = bytes / sizeof(Pair);
  for (Index i = Index{blockIdx.x} * kThreads + threadIdx.x; i < count; i += Index{gridDim.x} * kThreads) {
    Pair& pair = static_cast<Pair*>(data)[i];
    pair = {pair.x * factor, pair.y * factor};
  }
  if (bytes % sizeof(Pair) != 0 && blockIdx.x + threadIdx.x == 0) static_cast<Real*>(data)[2 * count] *= factor;
}

unsigned blocks_for(Index count) { return std::min<Index>(count / kThreads + 1, 1 << 14); }

class Cufft final : public Library {
 public:
  explicit Cufft(int gpu) { check(cudaSetDevice(gpu)); }

  void* allocate(Index bytes) override {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return memory_.emplace_back(memory, cudaFree).get();
  }

  /// The axes must be neighbours in rising order. With a batch on both sides of them, the outer one is a loop.
  Contender transform(const Case& job, void* in, void* out) override {
    const Dims axes = job.axes();
    if (axes.size() > 3 || axes.back() - axes[0] + 1 != axes.size() || !std::is_sorted(axes.begin(), axes.end()))
      return nullptr;
    const Dims in_shape = job.in_shape();
    const Dims out_shape = job.out_shape();
    const auto part = [&](const Dims& shape) {
      return std::vector<long long>(shape.begin() + axes[0], shape.begin() + axes.back() + 1);
    };
    const Index outer = Dims(in_shape.begin(), in_shape.begin() + axes[0]).product();
    const Index inner = c_strides(in_shape)[axes.back()];
    const auto plan = make_handle();
    std::size_t work = 0;
    const cufftResult status =
        inner == 1 ? cufftMakePlanMany64(*plan, axes.size(), part(job.shape).data(), nullptr, 1, 0, nullptr, 1, 0,
                                         type_of(job), outer, &work)
                   : cufftMakePlanMany64(*plan, axes.size(), part(job.shape).data(), part(in_shape).data(), inner, 1,
                                         part(out_shape).data(), inner, 1, type_of(job), inner, &work);
    if (status != CUFFT_SUCCESS) return nullptr;
    const Index calls = inner == 1 ? 1 : outer;
    return [=, in_step = job.in_bytes() / calls, out_step = job.out_bytes() / calls,
            sign = job.is_inverse() ? CUFFT_INVERSE : CUFFT_FORWARD] {
      for (Index call = 0; call < calls; ++call) {
        check(cufftXtExec(*plan, static_cast<char*>(in) + call * in_step, static_cast<char*>(out) + call * out_step,
                          sign));
      }
    };
  }

  Contender scale(const Case& job, void* out, double factor) override {
    return [=, bytes = job.out_bytes(), single = job.precision == Precision::float32] {
      if (single) {
        scale_kernel<float2><<<blocks_for(bytes / 8), kThreads>>>(out, bytes, static_cast<float>(factor));
      } else {
        scale_kernel<double2><<<blocks_for(bytes / 16), kThreads>>>(out, bytes, factor);
      }
    };
  }

  Contender multiply(const Case& forward, void* spectrum, const void* filter) override {
    const auto with = [=, count = forward.out_shape().product()]<class Pair>(Pair) -> Contender {
      return [=] {
        multiply_kernel<<<blocks_for(count), kThreads>>>(static_cast<Pair*>(spectrum), static_cast<const Pair*>(filter),
                                                         count);
      };
    };
    return forward.precision == Precision::float32 ? with(float2{}) : with(double2{});
  }

  Contender multiply_along(const Case& job, void* spectrum, const void* factors) override {
    const Index axis = job.axes().back();
    const auto with = [=, count = job.shape.product(), stride = c_strides(job.shape)[axis],
                       length = job.shape[axis]]<class Pair>(Pair) -> Contender {
      return [=] {
        auto* a = static_cast<Pair*>(spectrum);
        const auto* b = static_cast<const Pair*>(factors);
        if (count >> 31 == 0) {
          multiply_along_kernel<Pair, unsigned><<<blocks_for(count), kThreads>>>(a, b, count, stride, length);
        } else {
          multiply_along_kernel<Pair, Index><<<blocks_for(count), kThreads>>>(a, b, count, stride, length);
        }
      };
    };
    return job.precision == Precision::float32 ? with(float2{}) : with(double2{});
  }

  Contender reframe(const Framing& framing, DType type, const void* from, void* to) override {
    const unsigned width = framing.x.to > kRowPiece / 2 ? kThreads : framing.x.to > 128 ? 64 : 32;
    const dim3 block(width, kThreads / width);
    const auto pieces = static_cast<unsigned>((framing.x.to + kRowPiece - 1) / kRowPiece);
    const auto blocks = static_cast<unsigned>((framing.z.to * framing.y.to + block.y - 1) / block.y * pieces);
    const auto with = [=]<class Element>(Element) -> Contender {
      return [=] {
        reframe_kernel<<<blocks, block>>>(framing, pieces, static_cast<const Element*>(from),
                                          static_cast<Element*>(to));
      };
    };
    return size_of(type) == 4 ? with(float{}) : size_of(type) == 8 ? with(float2{}) : with(double2{});
  }

  Contender copy(const void* from, void* to, Index bytes) override {
    return [=] { check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); };
  }

  void finish() override { check(cudaDeviceSynchronize()); }
  [[nodiscard]] bool reaches(Location location) const override { return location.kind == Location::Kind::gpu; }

 private:
  std::vector<std::shared_ptr<void>> memory_;
};

}  // namespace

std::shared_ptr<Library> make_cufft(int gpu) { return std::make_shared<Cufft>(gpu); }

Contender make_bus_probe(int gpu, Index bytes) {
  const auto library = make_cufft(gpu);
  auto* device = static_cast<char*>(library->allocate(2 * bytes));
  const Array pinned = Array::pinned({2 * bytes}, DType::uint8);
  std::vector<std::shared_ptr<CUstream_st>> streams;
  for (cudaStream_t stream = nullptr; streams.size() < 2; streams.emplace_back(stream, cudaStreamDestroy))
    check(cudaStreamCreate(&stream));
  return [=] {
    auto* host = pinned.data<std::uint8_t>();
    check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyDefault, streams[0].get()));
    check(cudaMemcpyAsync(host + bytes, device + bytes, bytes, cudaMemcpyDefault, streams[1].get()));
    library->finish();
  };
}

Contender make_cufft_multi_gpu(const Case& job, const std::vector<int>& gpus, const void* host_input) {
  std::set<std::string> distinct;
  for (const int gpu : gpus) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, gpu));
    distinct.emplace(properties.uuid.bytes, sizeof properties.uuid.bytes);
  }
  const bool complex = job.kind == FftKind::fft || job.kind == FftKind::ifft;
  if (distinct.size() != gpus.size() || !complex || job.shape.size() < 2 || job.axes().size() != job.shape.size())
    return nullptr;
  const auto plan = make_handle();
  std::vector<int> devices = gpus;
  std::vector<std::size_t> work(gpus.size());
  std::vector<long long> lengths(job.shape.begin(), job.shape.end());
  cudaLibXtDesc* spread = nullptr;
  if (cufftXtSetGPUs(*plan, static_cast<int>(devices.size()), devices.data()) != CUFFT_SUCCESS ||
      cufftMakePlanMany64(*plan, job.shape.size(), lengths.data(), nullptr, 1, 0, nullptr, 1, 0, type_of(job), 1,
                          work.data()) != CUFFT_SUCCESS ||
      cufftXtMalloc(*plan, &spread, CUFFT_XT_FORMAT_INPLACE) != CUFFT_SUCCESS) {
    return nullptr;
  }
  const std::shared_ptr<cudaLibXtDesc> data(spread, cufftXtFree);
  check(cufftXtMemcpy(*plan, spread, const_cast<void*>(host_input), CUFFT_COPY_HOST_TO_DEVICE));
  // The directions alternate, since each takes the layout that the other leaves.
  return [=, sign = CUFFT_INVERSE]() mutable {
    check(cufftXtExecDescriptor(*plan, data.get(), data.get(), sign = -sign));
    for (const int gpu : gpus) {
      check(cudaSetDevice(gpu));
      check(cudaDeviceSynchronize());
    }
  };
}

}  // namespace weft::cli::bench
