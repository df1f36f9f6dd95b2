// Where measurements of the machine are kept from one process to the next.
#pragma once

#include <filesystem>

namespace weft::exec {

/// A folder under `$XDG_CACHE_HOME/weft`, locked against other threads and processes. If that cannot be written, it is
/// a temporary one that goes with this object.
class CacheFolder {
 public:
  explicit CacheFolder(const std::string& name);
  CacheFolder(const CacheFolder&) = delete;
  CacheFolder& operator=(const CacheFolder&) = delete;
  ~CacheFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// A file of this machine's own, since the machines of a cluster share their home folders.
  [[nodiscard]] std::filesystem::path file(const std::string& name) const;

 private:
  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace weft::exec
