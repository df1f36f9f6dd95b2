#include "exec/cache_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>

#include "weft/error.hpp"

namespace weft::exec {

namespace fs = std::filesystem;

CacheFolder::CacheFolder(const std::string& name) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const fs::path root =
      cache != nullptr && *cache != 0 ? fs::path(cache) : fs::path(home == nullptr ? "/" : home) / ".cache";
  std::error_code ignored;
  path_ = root / "weft" / name;
  fs::create_directories(path_, ignored);
  if (access(path_.c_str(), W_OK | X_OK) == 0)
    lock_ = open((path_ / "lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  if (lock_ >= 0) {
    flock(lock_, LOCK_EX);
    return;
  }
  std::string pattern = fs::temp_directory_path(ignored) / "weft-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error(ErrorCode::write_failed, "cannot write measurements to " + path_.string() + " or a temporary folder");
  }
  path_ = pattern;
}

CacheFolder::~CacheFolder() {
  std::error_code ignored;
  if (lock_ < 0) {
    fs::remove_all(path_, ignored);
  } else {
    close(lock_);
  }
}

fs::path CacheFolder::file(const std::string& name) const {
  utsname system{};
  uname(&system);
  return path_ / (system.nodename + ("." + name));
}

}  // namespace weft::exec
