// Packed elements and nothing else.
#include "io/formats.hpp"
#include "spec/box.hpp"

namespace weft::io {

Volume open_raw(const Source& source) {
  const InputFile& file = *source.file;
  const auto& [type, shape, is_big_endian] = source.raw;
  if (!type) file.fail("a raw file needs its type stated, and its shape unless it has one dimension");
  const ArrayInfo info{*type, shape.empty() ? Dims{ceil_div(file.size(), width_of(*type))} : shape};
  if (const Index bytes = checked_bytes(file, info); bytes != file.size()) {
    file.fail(std::string(bytes > file.size() ? "the file is cut short: " : "") + to_string(info.shape) + " " +
              name_of(*type) + " takes " + std::to_string(bytes) + " bytes, but it has " + std::to_string(file.size()));
  }
  return contiguous_volume(source, info, 0, is_big_endian);
}

Volume create_raw(const Target& target, const ArrayInfo& info) { return volume_after(target, info, ""); }

}  // namespace weft::io
