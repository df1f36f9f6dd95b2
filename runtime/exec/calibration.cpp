#include "exec/calibration.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <starpu.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "cuda/device.hpp"
#include "topology/cores.hpp"

namespace weft::exec {
namespace {

namespace fs = std::filesystem;

/// StarPU measures again whenever any of these changes, so each combination has its own folder.
std::string folder_name() {
  utsname system{};
  uname(&system);
  std::string facts =
      to_string({topology::survey_host().threads, cuda::gpu_count(), STARPU_RELEASE_VERSION, STARPU_MAXNODES});
  for (const char* name : {"STARPU_HOSTNAME", "STARPU_USE_NUMA", "HWLOC_SYNTHETIC"})
    facts += std::string(" ") + (std::getenv(name) == nullptr ? "" : std::getenv(name));
  return std::string("bus-") + system.nodename + "-" + std::to_string(std::hash<std::string>()(facts));
}

/// Of the files' names and contents.
std::size_t checksum(const fs::path& folder) {
  std::size_t sum = 0;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    std::ostringstream text;
    text << entry.path().filename() << std::ifstream(entry.path()).rdbuf();
    sum += std::hash<std::string>()(text.str());
  }
  return sum;
}

fs::path library_holding(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) == 0 ? "" : found.dli_fname;
}

/// Whether StarPU has Weft's patch.
bool spares_gpus(const fs::path& starpu) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(starpu.c_str(), RTLD_NOW | RTLD_NOLOAD), dlclose);
  return library && dlsym(library.get(), "starpu_calibration_spares_gpus") != nullptr;
}

void measure_in_another_process(const fs::path& folder, const fs::path& starpu) {
  static const char kHere = 0;
  std::string helper = library_holding(&kHere).parent_path() / "weft" / "calibrate";
  std::array arguments{helper.data(), const_cast<char*>(starpu.c_str()), const_cast<char*>(folder.c_str()),
                       static_cast<char*>(nullptr)};
  pid_t child = 0;
  if (posix_spawn(&child, helper.c_str(), nullptr, nullptr, arguments.data(), environ) == 0) {
    // The program's own handler may take the status, so the files tell how it went.
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  if (std::error_code ignored; !fs::remove(folder / "measured", ignored)) {
    fs::remove_all(folder / "bus", ignored);
    throw Error(ErrorCode::device_failure,
                "StarPU cannot measure the bus: " + helper + " failed, and in this process it would reset the GPUs");
  }
}

}  // namespace

Calibration::Calibration() : folder_(folder_name()) {
  std::size_t recorded = 0;
  std::ifstream(path() / "checksum") >> recorded;
  if (recorded != 0 && recorded == checksum(path() / "bus")) return;
  std::error_code ignored;
  fs::remove_all(path() / "bus", ignored);
  const fs::path starpu = library_holding(reinterpret_cast<const void*>(starpu_init));
  if (cuda::gpu_count() > 0 && !spares_gpus(starpu)) measure_in_another_process(path(), starpu);
}

Calibration::~Calibration() { std::ofstream(path() / "checksum") << checksum(path() / "bus"); }

}  // namespace weft::exec
