// Files whose errors name the file and the cause.
#pragma once

#include <filesystem>

#include "weft/dims.hpp"

namespace weft::io {

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] Index size() const { return size_; }

  /// A large range is read by several threads.
  void read(Index offset, Index bytes, void* to) const;

  /// Throws `bad_file`.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  Index size_ = 0;
};

/// Written under a temporary name in the same folder, and renamed by `commit`. Without that it leaves nothing.
class OutputFile {
 public:
  /// Fails at once if the file cannot be made or the disk lacks room for `bytes`.
  OutputFile(std::filesystem::path path, Index bytes);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(Index offset, Index bytes, const void* from) const;
  void commit();

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< `path_` with links followed
  std::filesystem::path temporary_;
  int descriptor_ = -1;
  bool replaces_ = false;
};

}  // namespace weft::io
