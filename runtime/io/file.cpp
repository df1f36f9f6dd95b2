#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <future>
#include <random>
#include <utility>
#include <vector>

namespace weft::io {
namespace {

namespace fs = std::filesystem;

/// Repeats a pread or pwrite until all is moved. Returns 0, errno, or -1 at the end of the file.
template <class Call, class Byte>
int move_all(Call call, int descriptor, Byte* data, Index offset, Index bytes) {
  for (Index done = 0; done < bytes;) {
    const ssize_t moved = call(descriptor, data + done, bytes - done, offset + done);
    if (moved == 0) return -1;
    if (moved < 0 && errno != EINTR) return errno;
    done += std::max<ssize_t>(moved, 0);
  }
  return 0;
}

}  // namespace

InputFile::InputFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (error) fail(error.message());
  if (!fs::is_regular_file(status)) fail(fs::is_directory(status) ? "it is a directory" : "it is not a regular file");
  descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail(std::strerror(errno));
  size_ = lseek(descriptor_, 0, SEEK_END);
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read(Index offset, Index bytes, void* to) const {
  const Index share = std::max<Index>(bytes / std::clamp(std::thread::hardware_concurrency(), 1U, 8U) + 1, 32 << 20);
  std::vector<std::future<int>> parts;
  for (Index start = 0; start < bytes; start += share) {
    parts.push_back(std::async(start == 0 ? std::launch::deferred : std::launch::async, [=, this] {
      return move_all(pread, descriptor_, static_cast<char*>(to) + start, offset + start,
                      std::min(share, bytes - start));
    }));
  }
  for (std::future<int>& part : parts) {
    if (const int status = part.get(); status != 0) fail(status < 0 ? "the file is cut short" : std::strerror(status));
  }
}

void InputFile::fail(const std::string& cause) const {
  throw Error(ErrorCode::bad_file, "cannot read " + path_.string() + ": " + cause);
}

OutputFile::OutputFile(fs::path path, Index bytes) : path_(std::move(path)) {
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(path_), error);
  if (error) fail(error.message());
  struct stat older{};
  replaces_ = stat(target_.c_str(), &older) == 0;
  if (replaces_ && !S_ISREG(older.st_mode))
    fail(S_ISDIR(older.st_mode) ? "it is a directory" : "it is not a regular file");
  if (replaces_ && access(target_.c_str(), W_OK) != 0) fail(std::strerror(errno));
  const fs::space_info space = fs::space(target_.parent_path(), error);
  if (error) fail(error.message());
  if (space.capacity > 0 && space.available < static_cast<std::uintmax_t>(bytes)) {
    fail("it needs " + std::to_string(bytes) + " bytes, but the disk has " + std::to_string(space.available) + " free");
  }
  temporary_ = target_.parent_path() / (".weft-" + std::to_string(std::random_device()()) + ".part");
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces_ ? 0600 : 0666);
  if (descriptor_ < 0) fail(std::strerror(errno));
  if (replaces_) fchmod(descriptor_, older.st_mode & 0777U);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(Index offset, Index bytes, const void* from) const {
  if (const int status = move_all(pwrite, descriptor_, static_cast<const char*>(from), offset, bytes); status != 0) {
    fail(std::strerror(status < 0 ? ENOSPC : status));
  }
}

void OutputFile::commit() {
  // An older file is given up only once the new one is on the disk.
  if ((replaces_ && fdatasync(descriptor_) != 0) || close(std::exchange(descriptor_, -1)) != 0 ||
      rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail(std::strerror(errno));
  }
  temporary_.clear();
}

void OutputFile::fail(const std::string& cause) const {
  throw Error(ErrorCode::write_failed, "cannot write " + path_.string() + ": " + cause);
}

}  // namespace weft::io
