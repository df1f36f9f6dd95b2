#include "io/tiff_handle.hpp"

#include <array>

namespace weft::io {

template <class Move>
tmsize_t TiffHandle::moved(Move move) noexcept {
  // libtiff would otherwise follow the links of a directory that was never written, without end.
  if (has_failed_) return -1;
  try {
    const Index bytes = position_ < 0 ? 0 : move();
    position_ += bytes;
    return bytes;
  } catch (const std::exception& failure) {
    has_failed_ = true;
    // Without the file's name, which the final message gives.
    const std::string message = failure.what();
    if (error_.empty()) error_ = message.substr(message.rfind(": ") + 2);
    return -1;
  }
}

void TiffHandle::open(const char* mode) {
  // No one directory or strip of a real file comes near this.
  constexpr tmsize_t kLargestAllocation = tmsize_t{4} << 30;
  static constexpr auto kSelf = [](void* handle) -> TiffHandle& { return *static_cast<TiffHandle*>(handle); };
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kLargestAllocation);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  TIFFOpenOptionsSetErrorHandlerExtR(
      options.get(),
      [](TIFF*, void* handle, const char*, const char* format, va_list values) {
        std::array<char, 256> text{};
        std::vsnprintf(text.data(), text.size(), format, values);
        if (kSelf(handle).error_.empty()) kSelf(handle).error_ = text.data();
        return 1;
      },
      this);
  tiff_.reset(TIFFClientOpenExt(
      "TIFF", mode, this,
      [](void* handle, void* to, tmsize_t bytes) {
        return kSelf(handle).moved([&] { return kSelf(handle).read(kSelf(handle).position_, bytes, to); });
      },
      [](void* handle, void* from, tmsize_t bytes) {
        return kSelf(handle).moved([&] { return kSelf(handle).write(kSelf(handle).position_, bytes, from); });
      },
      [](void* handle, toff_t offset, int whence) {
        TiffHandle& self = kSelf(handle);
        offset += whence == SEEK_END ? self.end() : whence == SEEK_CUR ? self.position_ : 0;
        self.position_ = static_cast<Index>(offset);
        return offset;
      },
      [](void*) { return 0; }, [](void* handle) { return static_cast<toff_t>(kSelf(handle).end()); }, nullptr, nullptr,
      options.get()));
}

}  // namespace weft::io
