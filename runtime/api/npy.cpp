#include "weft/npy.hpp"

#include "api/arguments.hpp"
#include "io/npy_header.hpp"

namespace weft {
namespace {

ConstView layout_of(const io::NpyHeader& header) {
  return {nullptr, header.type, header.shape,
          header.fortran_order ? fortran_strides(header.shape) : c_strides(header.shape)};
}

bool is_packed_as(const ConstView& array, const Dims& strides) {
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] != strides[axis]) return false;
  }
  return true;
}

}  // namespace

ConstView inspect_npy(const std::filesystem::path& path) { return layout_of(io::read_npy_header(io::InputFile(path))); }

Array load_npy(const std::filesystem::path& path) {
  const ConstView layout = inspect_npy(path);
  Array array(layout.shape, layout.type, layout.strides);
  load_npy(path, array.view());
  return array;
}

void load_npy(const std::filesystem::path& path, const View& into) {
  const io::InputFile file(path);
  const io::NpyHeader header = io::read_npy_header(file);
  if (into.data == nullptr || !detail::same_layout(into, layout_of(header)))
    file.fail("it does not match the array it is read into");
  file.read(header.data_offset, bytes_of(header.shape, header.type), into.data);
  if (header.swapped) io::swap_bytes(into.data, header.shape.product(), header.type);
}

void check_writable(const std::filesystem::path& path, Index bytes) { const io::OutputFile trial(path, bytes); }

void save_npy(const std::filesystem::path& path, const ConstView& array) {
  detail::check_layout(array, "array");
  const bool c_order = is_packed_as(array, c_strides(array.shape));
  if (array.data == nullptr || array.location.kind == Location::Kind::gpu ||
      (!c_order && !is_packed_as(array, fortran_strides(array.shape)))) {
    detail::reject("only a packed array in host memory can be saved");
  }
  const std::string header = io::format_npy_header(array.type, array.shape, !c_order);
  const auto data_offset = static_cast<Index>(header.size());
  const Index bytes = bytes_of(array.shape, array.type);
  io::OutputFile file(path, data_offset + bytes);
  file.write(0, data_offset, header.data());
  file.write(data_offset, bytes, array.data);
  file.commit();
}

void save_text(const std::filesystem::path& path, const std::string& text) {
  io::OutputFile file(path, static_cast<Index>(text.size()));
  file.write(0, static_cast<Index>(text.size()), text.data());
  file.commit();
}

}  // namespace weft
