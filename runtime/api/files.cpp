#include "weft/files.hpp"

#include "api/arguments.hpp"
#include "cpu/copy.hpp"
#include "io/volume.hpp"

namespace weft {

ArrayFile ArrayFile::open(const std::string& name, const OpenOptions& options) {
  return ArrayFile(std::make_shared<io::Volume>(io::open_volume(name, options.raw, options.scratch_folder)));
}

ArrayFile ArrayFile::create(const std::string& name, const ArrayInfo& info) {
  detail::check_shape(info.shape, "array");
  return ArrayFile(std::make_shared<io::Volume>(io::create_volume(name, info)));
}

const ArrayInfo& ArrayFile::info() const { return volume_->info; }

View ArrayFile::view() const {
  return {volume_->store.get(), info().type, info().shape, info().strides(), Location::file()};
}

void ArrayFile::commit() const {
  if (!volume_->commit) detail::reject("only a file that was created can be committed");
  volume_->commit();
}

std::filesystem::path path_of(const std::string& name) { return io::path_of(name); }

ArrayInfo storable(const std::string& name, ArrayInfo info) {
  detail::check_shape(info.shape, "array");
  return io::storable(name, std::move(info));
}

Array load(const std::string& name, const OpenOptions& options) {
  const io::Volume volume = io::open_volume(name, options.raw, options.scratch_folder);
  Array array(volume.info.shape, volume.info.type, volume.info.strides());
  volume.store->read(0, bytes_of(array.shape, array.type()), static_cast<std::byte*>(array.view().data));
  return array;
}

void save(const std::string& name, const ConstView& array) {
  detail::check_layout(array, "array");
  if (array.data == nullptr || array.location.kind == Location::Kind::gpu || array.location == Location::file())
    detail::reject("only an array in host memory can be saved");
  const io::Volume volume = io::create_volume(name, {array.type, array.shape});
  constexpr Index kPieceBytes = 4 << 20;
  std::vector<std::byte> piece;
  for (const auto& [from, to, shape] :
       split(copy_shape(array.shape, array.strides, c_strides(array.shape), array.type), kPieceBytes)) {
    piece.resize(shape.bytes());
    cpu::copy(shape, static_cast<const std::byte*>(array.data) + from, piece.data());
    volume.store->write(to, shape.bytes(), piece.data());
  }
  volume.commit();
}

void save_text(const std::filesystem::path& path, const std::string& text) {
  io::write_whole_file(path, std::ssize(text), text.data());
}
void check_writable(const std::filesystem::path& path) { const io::OutputFile trial(path); }
void discard_unfinished_files() { io::WritableFile::discard_all(); }

}  // namespace weft
