// Weft inside a program that has a life of its own. Each test starts and stops StarPU.
#include <fftw3.h>
#include <sched.h>
#include <starpu.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WEFT_CUDA
#include <cuda_runtime_api.h>
#endif

#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <ctime>
#include <mutex>
#include <set>
#include <thread>

#include "weft/weft.hpp"

namespace weft::test {
namespace {

/// Large enough to be cut into tasks.
bool transforms_ones(const Runtime& runtime) {
  const Dims shape{64, 64, 64};
  std::vector<std::complex<float>> values(shape.product(), 1);
  const View view(values.data(), shape);
  runtime.plan_fft(FftKind::fft, view, view, {{}, Norm::forward}).submit().wait();
  return std::abs(values[0] - 1.0F) + std::abs(values[1]) < 1e-5;
}

}  // namespace

TEST_CASE("a runtime can be started, stopped and started again") {
  for (int round = 0; round < 3; ++round) {
    CHECK(transforms_ones(Runtime()));
    CHECK(starpu_is_initialized() == 0);
  }
}

TEST_CASE("an idle runtime uses no processor time") {
  const Runtime runtime;
  CHECK(transforms_ones(runtime));
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  // A spinning worker would use all 300 ms.
  CHECK(std::clock() - before < CLOCKS_PER_SEC / 20);
}

TEST_CASE("it keeps to a mask of one core, and leaves the mask as it was") {
  std::jthread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    const Runtime runtime;
    CHECK(runtime.info().cores == 1);
    CHECK(transforms_ones(runtime));
    cpu_set_t after;
    REQUIRE(sched_getaffinity(0, sizeof after, &after) == 0);
    CHECK(CPU_EQUAL(&one, &after));
  }).join();
}

TEST_CASE("it joins a StarPU that the program started, and leaves it running") {
  starpu_conf conf{};
  starpu_conf_init(&conf);
  conf.sched_policy_name = "eager";
  REQUIRE(starpu_init(&conf) == 0);
  CHECK(transforms_ones(Runtime()));
  CHECK(starpu_is_initialized() != 0);
  CHECK(starpu_is_paused() == 0);
  starpu_shutdown();
}

TEST_CASE("the program's signal handlers, environment and FFTW plans are left alone") {
  const auto handler = +[](int) {};
  const auto previous = std::signal(SIGINT, handler);
  std::array<fftw_complex, 4> values{};
  fftw_init_threads();
  fftw_plan_with_nthreads(2);
  fftw_plan plan = fftw_plan_dft_1d(4, values.data(), values.data(), FFTW_FORWARD, FFTW_ESTIMATE);

  const Array data({32}, DType::complex128);
  Runtime().plan_fft(FftKind::fft, data, data).run();

  CHECK(std::signal(SIGINT, previous) == handler);
  CHECK(std::getenv("STARPU_SILENT") == nullptr);
  CHECK(fftw_planner_nthreads() == 2);
  values[0][0] = 3;
  fftw_execute(plan);
  CHECK(values[3][0] == 3);
  fftw_destroy_plan(plan);
}

TEST_CASE("use after a fork is an error, not a hang") {
  const Runtime runtime;
  std::vector<std::complex<float>> values(1 << 18);
  const View view(values.data(), {64, 64, 64});
  const Plan plan = runtime.plan_fft(FftKind::fft, view, view);
  const std::vector<std::function<void()>> uses{[&] { plan.run(); }, [&] { plan.submit().wait(); },
                                                [&] { transforms_ones(runtime); }, [] { Runtime(); }};
  for (const auto& use : uses) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      try {
        use();
      } catch (const Error& error) {
        if (std::string(error.what()).contains("forked")) _exit(0);
        std::fputs(error.what(), stderr);
      }
      _exit(1);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
  }
  CHECK(transforms_ones(runtime));
}

#ifdef WEFT_CUDA
TEST_CASE("a run comes between the work before and after it on the program's stream") {
  if (gpu_count() == 0) SKIP("needs a GPU");
  const Runtime runtime;
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  const Dims shape{256, 256};
  const std::size_t bytes = shape.product() * sizeof(float);
  const Array source = Array::pinned(shape, DType::float32);
  const Array result = Array::pinned(shape, DType::float32);
  const Array in = runtime.make_array(shape, DType::float32, Location::gpu());
  const float tap = 2;
  float value = 0;
  // The first plan is enqueued, and the second also needs the host.
  for (const Array& out :
       {runtime.make_array(shape, DType::float32, Location::gpu()), Array::pinned(shape, DType::float32)}) {
    const Plan plan = runtime.plan_convolution(in, ConstView(&tap, {1, 1}), out);
    std::fill_n(source.data<float>(), shape.product(), ++value);
    cudaLaunchHostFunc(stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }, nullptr);
    cudaMemcpyAsync(in.view().data, source.view().data, bytes, cudaMemcpyDefault, stream);
    Job job = plan.submit_on({}, {}, CudaStream{0, stream});
    cudaMemcpyAsync(result.view().data, out.view().data, bytes, cudaMemcpyDefault, stream);
    REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
    CHECK(std::abs(result.data<float>()[shape.product() - 1] - tap * value) < 1e-5);
    job.wait();
  }
  cudaStreamDestroy(stream);
}

TEST_CASE("a job that keeps off the GPU also has the staging cores, which then go back to sleep") {
  if (gpu_count() == 0) SKIP("needs a GPU");
  const Runtime runtime({.gpus = std::vector{0}});
  if (runtime.info().staging_threads < 4) SKIP("needs more cores");
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const Codelet dawdle{.cpu = [&](const BoxTask&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
  }};
  const Array values({4096, 4096}, DType::float32);
  const Plan plan = runtime.plan(Pipeline().apply(dawdle), values, values);
  for (int round = 0; round < 3; ++round) {
    threads.clear();
    plan.run();
    CHECK(std::ssize(threads) > runtime.info().devices.front().workers);
    CHECK(transforms_ones(runtime));
  }
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  CHECK(std::clock() - before < CLOCKS_PER_SEC / 20);
}

TEST_CASE("a plan still runs after the program has taken the rest of the GPU's memory", "[alone]") {
  if (gpu_count() == 0) SKIP("needs a GPU");
  const Runtime runtime({.gpus = std::vector{0}, .cpus = 0});
  std::vector<std::complex<float>> values(Index{64} * 100 * 77, 1);
  const View view(values.data(), {64, 100, 77});
  const Plan plan = runtime.plan_fft(FftKind::fft, view, view, {{}, Norm::forward});
  std::vector<std::shared_ptr<void>> taken;
  for (std::size_t bytes = std::size_t{1} << 36; bytes >= 1 << 20; bytes /= 2) {
    for (void* memory = nullptr; cudaMalloc(&memory, bytes) == cudaSuccess;) taken.emplace_back(memory, cudaFree);
  }
  cudaGetLastError();
  plan.run();
  CHECK(std::abs(values[0] - 1.0F) + std::abs(values[1]) < 1e-5);
  CHECK_THROWS_AS(transforms_ones(runtime), Error);
  taken.clear();
  CHECK(transforms_ones(runtime));
}

TEST_CASE("the program's GPU memory and current device survive a first start") {
  if (gpu_count() == 0) SKIP("needs a GPU");
  const int device = gpu_count() - 1;
  REQUIRE(cudaSetDevice(device) == cudaSuccess);
  int value = 42;
  void* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, sizeof value) == cudaSuccess);
  REQUIRE(cudaMemcpy(memory, &value, sizeof value, cudaMemcpyDefault) == cudaSuccess);

  // A cache that cannot be written makes StarPU measure the bus afresh.
  setenv("XDG_CACHE_HOME", "/dev/null", 1);
  CHECK(transforms_ones(Runtime({.sharing = Sharing::even})));
  unsetenv("XDG_CACHE_HOME");

  CHECK((cudaGetDevice(&value) == cudaSuccess && value == device));
  CHECK((cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDefault) == cudaSuccess && value == 42));
  cudaFree(memory);
}
#endif

}  // namespace weft::test
