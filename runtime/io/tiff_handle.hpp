#pragma once

#include <tiffio.h>

#include <cstdio>
#include <memory>
#include <string>

#include "weft/dims.hpp"

namespace weft::io {

/// A libtiff handle on bytes that a subclass provides. It keeps libtiff's first error, and prints nothing.
class TiffHandle {
 public:
  TiffHandle() = default;
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;
  virtual ~TiffHandle() = default;

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

 protected:
  /// Leaves the handle null on failure.
  void open(const char* mode);
  void close() { tiff_.reset(); }

  [[nodiscard]] const std::string& error() const { return error_; }
  /// Whether a read or a write has failed. libtiff carries on without a tag or a link that it cannot read.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  /// Each returns the bytes moved, and may throw.
  virtual Index read(Index offset, Index bytes, void* to) = 0;
  virtual Index write(Index offset, Index bytes, const void* from) = 0;
  virtual Index end() = 0;

  template <class Move>
  tmsize_t moved(Move move) noexcept;

  std::string error_;
  bool has_failed_ = false;
  Index position_ = 0;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace weft::io
