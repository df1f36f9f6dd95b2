// Starts and stops a StarPU, so that it measures the bus in a process whose GPUs it may reset.
//
//   calibrate LIBRARY FOLDER
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

int main(int count, char** arguments) {
  if (count != 3) return 2;
  setenv("STARPU_PERF_MODEL_DIR", arguments[2], 1);
  setenv("STARPU_SILENT", "1", 1);
  setenv("STARPU_NCUDA", "0", 1);
  setenv("STARPU_NCPU", "1", 1);
  void* library = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr || reinterpret_cast<int (*)(void*)>(dlsym(library, "starpu_init"))(nullptr) != 0) return 1;
  reinterpret_cast<void (*)()>(dlsym(library, "starpu_shutdown"))();
  return std::ofstream(std::filesystem::path(arguments[2]) / "measured") ? 0 : 1;
}
