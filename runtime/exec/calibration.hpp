// StarPU's measurements of the bus, which it keeps in files and makes at a start that finds none.
#pragma once

#include "exec/cache_folder.hpp"

namespace weft::exec {

/// A locked folder for StarPU to start in. StarPU ends the process on a file that is damaged or unfinished, so such
/// files are gone. A StarPU that would reset the GPUs as it measures has already done that in another process.
class Calibration {
 public:
  Calibration();
  Calibration(const Calibration&) = delete;
  Calibration& operator=(const Calibration&) = delete;
  /// Records the files as whole.
  ~Calibration();

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }

 private:
  CacheFolder folder_;
};

}  // namespace weft::exec
