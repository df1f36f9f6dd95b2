#include "exec/starpu_session.hpp"

#include <starpu.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "cuda/device.hpp"
#include "exec/cache_folder.hpp"

namespace weft::exec {
namespace {

namespace fs = std::filesystem;

/// Sets a variable that StarPU reads when it starts, unless the user has.
class DefaultVariable {
 public:
  DefaultVariable(const char* name, const std::string& value) : name_(std::getenv(name) == nullptr ? name : nullptr) {
    if (name_ != nullptr) setenv(name_, value.c_str(), 0);
  }
  DefaultVariable(const DefaultVariable&) = delete;
  DefaultVariable& operator=(const DefaultVariable&) = delete;
  ~DefaultVariable() {
    if (name_ != nullptr) unsetenv(name_);
  }

 private:
  const char* name_;
};

/// Puts back the handlers that StarPU replaces when it starts. Even when told not to catch signals, it reinstalls those
/// that it saw at an earlier start.
class SignalHandlers {
 public:
  SignalHandlers() {
    for (auto& [signal, action] : saved_) sigaction(signal, nullptr, &action);
  }
  SignalHandlers(const SignalHandlers&) = delete;
  SignalHandlers& operator=(const SignalHandlers&) = delete;
  ~SignalHandlers() {
    for (const auto& [signal, action] : saved_) sigaction(signal, &action, nullptr);
  }

 private:
  std::map<int, struct sigaction> saved_{{SIGINT, {}}, {SIGSEGV, {}}, {SIGABRT, {}}, {SIGTRAP, {}}};
};

/// StarPU ends the process if it finds a calibration that another start has not finished. While this lives, it is
/// marked as unfinished.
class CalibrationMark {
 public:
  explicit CalibrationMark(const fs::path& folder) : mark_(folder / "whole") {
    std::error_code ignored;
    if (!fs::remove(mark_, ignored)) fs::remove_all(folder / "bus", ignored);
  }
  CalibrationMark(const CalibrationMark&) = delete;
  CalibrationMark& operator=(const CalibrationMark&) = delete;
  ~CalibrationMark() { const std::ofstream mark(mark_); }

 private:
  fs::path mark_;
};

starpu_conf configuration(const std::vector<int>& gpus, const topology::Placement& placement) {
  if (gpus.size() > STARPU_MAXCUDADEVS) {
    throw Error(ErrorCode::no_device,
                "this StarPU was built for at most " + std::to_string(STARPU_MAXCUDADEVS) + " GPUs");
  }
  starpu_conf conf{};
  starpu_conf_init(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.catch_signals = 0;
  // The planner has chosen each task's device, so one queue in order of readiness is all that is left to decide.
  conf.sched_policy_name = "eager";
  conf.nopencl = conf.nhip = conf.nmax_fpga = conf.nmpi_ms = conf.ntcpip_ms = 0;
  conf.ncuda = static_cast<int>(gpus.size());
  conf.ncpus = std::min<int>(static_cast<int>(placement.workers.size()), STARPU_MAXCPUS);
  conf.use_explicit_workers_cuda_gpuid = conf.use_explicit_workers_bindid = 1;
  std::copy(gpus.begin(), gpus.end(), std::begin(conf.workers_cuda_gpuid));
  std::vector<topology::Core> cores = placement.drivers;
  cores.insert(cores.end(), placement.workers.begin(), placement.workers.begin() + conf.ncpus);
  for (std::size_t index = 0; index < STARPU_NMAXWORKERS; ++index)
    conf.workers_bindid[index] = cores[index % cores.size()].logical;
  return conf;
}

}  // namespace

StarpuSession::StarpuSession(const std::vector<int>& gpus, const topology::Placement& placement)
    : is_guest_(starpu_is_initialized() != 0) {
  starpu_conf conf = configuration(gpus, placement);
  // StarPU would exit on meeting a GPU that is busy or full.
  for (const int gpu : gpus) cuda::free_memory(gpu);
  const auto current = gpus.empty() ? nullptr : cuda::make_current(gpus.front());
  const SignalHandlers handlers;
  // Runs that see different devices keep different figures, and StarPU would otherwise measure again at each change.
  const CacheFolder folder("bus-" + std::to_string(cuda::gpu_count()) + "-gpus");
  const CalibrationMark mark(folder.path());
  const DefaultVariable quiet("STARPU_SILENT", "1");
  const DefaultVariable models("STARPU_PERF_MODEL_DIR", folder.path());
  if (const int status = starpu_init(&conf); status != 0) {
    throw Error(ErrorCode::device_failure, std::string("StarPU cannot start: ") + std::strerror(-status));
  }
  sleep();
}

StarpuSession::~StarpuSession() {
  wake();
  starpu_shutdown();
}

void StarpuSession::wake() const {
  if (!is_guest_) starpu_resume();
}

void StarpuSession::sleep() const {
  if (!is_guest_) starpu_pause();
}

std::string StarpuSession::version() {
  return "StarPU " + to_string({STARPU_MAJOR_VERSION, STARPU_MINOR_VERSION, STARPU_RELEASE_VERSION}, ".");
}

}  // namespace weft::exec
