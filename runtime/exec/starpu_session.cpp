#include "exec/starpu_session.hpp"

#include <sched.h>
#include <starpu.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>

#include "cuda/device.hpp"
#include "exec/calibration.hpp"
#include "exec/variable.hpp"

namespace weft::exec {
namespace {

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
  conf.ncpus =
      std::min<int>(static_cast<int>(placement.workers.size() + placement.spare_workers.size()), STARPU_MAXCPUS);
  conf.use_explicit_workers_cuda_gpuid = conf.use_explicit_workers_bindid = 1;
  std::copy(gpus.begin(), gpus.end(), std::begin(conf.workers_cuda_gpuid));
  std::vector<topology::Core> cores = placement.drivers;
  cores.append_range(placement.workers);
  cores.append_range(placement.spare_workers);
  for (std::size_t index = 0; index < STARPU_NMAXWORKERS; ++index)
    conf.workers_bindid[index] = cores[index % cores.size()].logical;
  return conf;
}

}  // namespace

StarpuSession::StarpuSession(const std::vector<int>& gpus, const topology::Placement& placement)
    : is_guest_(starpu_is_initialized() != 0), own_workers_(static_cast<int>(placement.workers.size())) {
  starpu_conf conf = configuration(gpus, placement);
  // StarPU would exit on meeting a GPU that is busy or full.
  for (const int gpu : gpus) cuda::free_memory(gpu);
  const auto current = gpus.empty() ? nullptr : cuda::make_current(gpus.front());
  const SignalHandlers handlers;
  std::optional<Calibration> calibration;
  if (!is_guest_) calibration.emplace();
  const Variable quiet("STARPU_SILENT", std::getenv("STARPU_SILENT") == nullptr ? "1" : std::getenv("STARPU_SILENT"));
  const Variable models("STARPU_PERF_MODEL_DIR", calibration ? calibration->path() : "");
  if (const int status = starpu_init(&conf); status != 0) {
    throw Error(ErrorCode::device_failure, std::string("StarPU cannot start: ") + std::strerror(-status));
  }
  if (is_guest_) return;
  spare_workers_ = std::max(static_cast<int>(starpu_cpu_worker_get_count()) - own_workers_, 0);
  idle_hook_ = starpu_idle_hook_register(on_idle, this);
  sleep();
}

unsigned StarpuSession::on_idle(void* session) {
  const auto& self = *static_cast<StarpuSession*>(session);
  const int worker = starpu_worker_get_id();
  if (starpu_worker_get_type(worker) != STARPU_CPU_WORKER) return 1;
  if (starpu_worker_get_devid(worker) >= self.own_workers_) self.are_spare_employed_.wait(0);
  // It would otherwise spin on while the threads that read its next box wait for the core.
  sched_yield();
  return 1;
}

void StarpuSession::employ_spare_workers(bool are_employed) {
  are_spare_employed_ = are_employed ? 1 : 0;
  if (are_employed) are_spare_employed_.notify_all();
}

StarpuSession::~StarpuSession() {
  employ_spare_workers(true);
  wake();
  if (idle_hook_ >= 0) starpu_idle_hook_deregister(idle_hook_);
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
