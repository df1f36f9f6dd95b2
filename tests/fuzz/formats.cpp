// Gives libFuzzer's bytes to the parser that WEFT_FUZZ names. Any input may be refused, but only by a weft::Error.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "io/formats.hpp"
#include "io/tiff_description.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

/// The first three bytes choose the pages that the rest describes.
void fuzz_description(const std::string& bytes, const InputFile& file) {
  if (bytes.size() < 3) return;
  const std::array<ArrayInfo, 3> pages{{{DType::uint16, {4, 5}, false, "YX"},
                                        {DType::uint8, {4, 5, 3}, false, "YXS"},
                                        {DType::float32, {3, 4, 5}, false, "SYX"}}};
  const TiffPages known{pages.at(static_cast<unsigned char>(bytes[0]) % 3), 1 + (bytes[1] & 15), {1.0 * bytes[2], 2}};
  const TiffStack stack = read_description(bytes.substr(3), known, file);
  const bool is_consistent =
      stack.info.shape.product() == stack.planes * known.page.shape.product() &&
      (stack.info.axes.empty() || std::ssize(stack.info.axes) == stack.info.shape.size()) &&
      std::ranges::all_of(stack.page_of_plane, [&](Index page) { return page >= 0 && page < known.count; });
  if (!is_consistent) std::abort();
}

void fuzz(const std::string& parser, const std::string& bytes) {
  static const int kDescriptor = memfd_create("fuzzed", 0);
  if (ftruncate(kDescriptor, 0) != 0 || pwrite(kDescriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  const Source source{std::make_shared<InputFile>("/proc/self/fd/" + std::to_string(kDescriptor)), "." + parser};
  if (parser == "description") return fuzz_description(bytes, *source.file);
  static const std::map<std::string, Volume (*)(const Source&)> kParsers{
      {"npy", open_npy}, {"mrc", open_mrc}, {"table", open_table}, {"tif", open_tiff}};
  const Volume volume = kParsers.at(parser)(source);
  const Index size = bytes_of(volume.info.shape, volume.info.type);
  if (size > 1 << 20) return;
  std::vector<std::byte> elements(size);
  volume.store->read(0, size, elements.data());
}

}  // namespace
}  // namespace weft::io

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    weft::io::fuzz(std::getenv("WEFT_FUZZ"), {data, data + size});
    return 0;
  } catch (const weft::Error&) {
    return 0;
  }
}
