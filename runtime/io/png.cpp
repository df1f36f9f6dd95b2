#include "io/png.hpp"

#include <png.h>

#include "io/file.hpp"

namespace weft::io {

void write_png(const std::filesystem::path& path, Index height, Index width, const std::vector<Colour>& pixels) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> bytes(size);
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw Error(ErrorCode::write_failed, "cannot write " + path.string() + ": " + image.message);
  }
  write_whole_file(path, static_cast<Index>(size), bytes.data());
}

}  // namespace weft::io
