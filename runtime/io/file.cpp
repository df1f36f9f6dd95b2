#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <random>
#include <set>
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

/// The temporary names in use. Never destroyed, since a signal may come as the program ends.
struct Unfinished {
  std::mutex mutex;
  std::set<fs::path> paths;

  static Unfinished& all() {
    static auto& files = *new Unfinished;
    return files;
  }
};

fs::path or_temporary(const fs::path& folder) {
  std::error_code error;
  const fs::path found = folder.empty() ? fs::temp_directory_path(error) : folder;
  return error ? "/tmp" : found;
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
  if (const int status = move_all(pread, descriptor_, static_cast<char*>(to), offset, bytes); status != 0) {
    fail(status < 0 ? "the file is cut short" : std::strerror(status));
  }
}

void InputFile::fail(const std::string& cause) const {
  throw Error(ErrorCode::bad_file, "cannot read " + path_.string() + ": " + cause);
}

void WritableFile::create(const fs::path& folder, unsigned permissions) {
  const fs::path path = folder / (".weft-" + std::to_string(std::random_device()()) + ".part");
  const std::scoped_lock lock(Unfinished::all().mutex);
  descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
  if (descriptor_ < 0) fail(std::strerror(errno));
  temporary_ = *Unfinished::all().paths.insert(path).first;
}

WritableFile::~WritableFile() {
  settle({});
  if (descriptor_ >= 0) close(descriptor_);
}

void WritableFile::settle(const fs::path& target) {
  const std::scoped_lock lock(Unfinished::all().mutex);
  if (temporary_.empty()) return;
  if (target.empty()) {
    unlink(temporary_.c_str());
  } else if (rename(temporary_.c_str(), target.c_str()) != 0) {
    fail(std::strerror(errno));
  }
  Unfinished::all().paths.erase(std::exchange(temporary_, {}));
}

void WritableFile::discard_all() {
  Unfinished::all().mutex.lock();
  for (const fs::path& path : Unfinished::all().paths) unlink(path.c_str());
}

void WritableFile::reserve(Index bytes) const {
  struct statvfs disk{};
  struct stat own{};
  if (fstatvfs(descriptor_, &disk) != 0 || fstat(descriptor_, &own) != 0) fail(std::strerror(errno));
  const auto free = static_cast<Index>(disk.f_bavail * disk.f_frsize);
  if (const Index more = bytes - own.st_blocks * 512; disk.f_blocks > 0 && more > free) {
    fail("it needs " + std::to_string(more) + " bytes, but the disk has " + std::to_string(free) + " free");
  }
  if (bytes > 0 && fallocate(descriptor_, 0, 0, bytes) != 0 &&
      (errno != EOPNOTSUPP || (bytes > own.st_size && ftruncate(descriptor_, bytes) != 0)))
    fail(std::strerror(errno));
}

void WritableFile::read(Index offset, Index bytes, void* to) const {
  if (const int status = move_all(pread, descriptor_, static_cast<char*>(to), offset, bytes); status != 0)
    fail(std::strerror(status < 0 ? EIO : status));
}

void WritableFile::write(Index offset, Index bytes, const void* from) const {
  if (const int status = move_all(pwrite, descriptor_, static_cast<const char*>(from), offset, bytes); status != 0) {
    fail(std::strerror(status < 0 ? ENOSPC : status));
  }
}

void WritableFile::fail(const std::string& cause) const {
  throw Error(ErrorCode::write_failed, "cannot write " + name_ + ": " + cause);
}

ScratchFile::ScratchFile(const fs::path& folder, Index bytes)
    : WritableFile("a scratch file in " + or_temporary(folder).string()) {
  create(or_temporary(folder), 0600);
  settle({});
  reserve(bytes);
}

OutputFile::OutputFile(const fs::path& path) : WritableFile(path) {
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(path), error);
  if (error) fail(error.message());
  struct stat older{};
  replaces_ = stat(target_.c_str(), &older) == 0;
  if (replaces_ && !S_ISREG(older.st_mode))
    fail(S_ISDIR(older.st_mode) ? "it is a directory" : "it is not a regular file");
  if (replaces_ && access(target_.c_str(), W_OK) != 0) fail(std::strerror(errno));
  create(target_.parent_path(), replaces_ ? 0600 : 0666);
  if (replaces_) fchmod(descriptor(), older.st_mode & 0777U);
}

void OutputFile::commit() {
  // An older file is given up only once the new one is on the disk. Some file systems report errors only on closing.
  if ((replaces_ && fdatasync(descriptor()) != 0) || close(dup(descriptor())) != 0) fail(std::strerror(errno));
  settle(target_);
}

void write_whole_file(const fs::path& path, Index bytes, const void* data) {
  OutputFile file(path);
  file.write(0, bytes, data);
  file.commit();
}

}  // namespace weft::io
