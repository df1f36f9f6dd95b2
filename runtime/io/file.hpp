// Files whose errors name the file and the cause.
#pragma once

#include <filesystem>
#include <memory>

#include "weft/dims.hpp"

namespace weft::io {

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Index size() const { return size_; }
  void read(Index offset, Index bytes, void* to) const;
  /// Throws `bad_file`.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  Index size_ = 0;
};

/// A new file that is removed again, unless it is committed.
class WritableFile {
 public:
  WritableFile(const WritableFile&) = delete;
  WritableFile& operator=(const WritableFile&) = delete;
  ~WritableFile();

  /// Fails unless the disk has room for the file to be this long, and takes that room where the file system can.
  void reserve(Index bytes) const;
  void read(Index offset, Index bytes, void* to) const;
  void write(Index offset, Index bytes, const void* from) const;
  /// Throws `write_failed`.
  [[noreturn]] void fail(const std::string& cause) const;
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

  /// Removes all that still have their temporary names. Those who then try to make or commit one wait for ever.
  static void discard_all();

 protected:
  /// `name` stands in messages.
  explicit WritableFile(std::string name) : name_(std::move(name)) {}
  void create(const std::filesystem::path& folder, unsigned permissions);
  /// Takes the temporary name away, and gives it `target` if that is not empty. Only the first call counts.
  void settle(const std::filesystem::path& target);
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  std::string name_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

/// Has no name, so nothing is left of it however the process ends.
class ScratchFile : public WritableFile {
 public:
  /// An empty `folder` is the temporary one.
  ScratchFile(const std::filesystem::path& folder, Index bytes);
};

/// Written under a temporary name in the same folder, and renamed by `commit`.
class OutputFile : public WritableFile {
 public:
  /// Fails at once if the file cannot be made.
  explicit OutputFile(const std::filesystem::path& path);

  /// With links followed.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  [[nodiscard]] bool replaces() const { return replaces_; }
  void commit();

 private:
  std::filesystem::path target_;
  bool replaces_ = false;
};

void write_whole_file(const std::filesystem::path& path, Index bytes, const void* data);

}  // namespace weft::io
