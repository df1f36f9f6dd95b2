// Adds a packed dataset to a copy of the file, or to a new one. The data is then written in place.
#include <bit>
#include <map>

#include "io/formats.hpp"
#include "io/hdf5_handle.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

void copy_older(const OutputFile& file) {
  const InputFile older(file.target());
  file.reserve(older.size());
  std::vector<std::byte> buffer(std::min<Index>(older.size(), 4 << 20));
  for (Index done = 0; done < older.size(); done += std::ssize(buffer)) {
    const Index bytes = std::min(older.size() - done, std::ssize(buffer));
    older.read(done, bytes, buffer.data());
    file.write(done, bytes, buffer.data());
  }
}

/// The datasets that are created in one file before it is committed share it.
std::shared_ptr<OutputFile> unfinished_file(const std::filesystem::path& path) {
  static auto& files = *new std::map<std::filesystem::path, std::weak_ptr<OutputFile>>;
  std::erase_if(files, [](const auto& entry) { return entry.second.expired(); });
  auto file = std::make_shared<OutputFile>(path);
  if (auto shared = files[file->target()].lock(); shared && !shared->temporary_path().empty()) return shared;
  if (file->replaces() && std::filesystem::file_size(file->target()) > 0) {
    if (H5Fis_hdf5(file->target().c_str()) <= 0)
      file->fail("it exists, and is not an HDF5 file to which a dataset can be added");
    copy_older(*file);
  } else if (Hdf5Id(H5Fcreate(file->temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)) < 0) {
    file->fail(hdf5_error());
  }
  files[file->target()] = file;
  return file;
}

void write_attribute(hid_t dataset, const char* name, hid_t type, hsize_t count, const void* values,
                     const OutputFile& file) {
  const Hdf5Id space = H5Screate_simple(1, &count, nullptr);
  const Hdf5Id attribute = H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  if (attribute < 0 || H5Awrite(attribute, type, values) < 0) file.fail(hdf5_error());
}

void write_attributes(hid_t dataset, const ArrayInfo& info, const OutputFile& file) {
  const int known = info.voxel_size[0] > 0 ? 3 : 2;
  if (info.voxel_size[1] > 0 && info.voxel_size[2] > 0)
    write_attribute(dataset, kVoxelAttribute, H5T_NATIVE_DOUBLE, known, &info.voxel_size.at(3 - known), file);
  if (info.axes.empty()) return;
  std::vector<std::array<char, 2>> labels(info.axes.size());
  std::vector<const char*> texts;
  for (std::array<char, 2>& label : labels) {
    label[0] = static_cast<char>(std::tolower(info.axes[texts.size()]));
    texts.push_back(label.data());
  }
  const Hdf5Id text = H5Tcopy(H5T_C_S1);
  H5Tset_size(text, H5T_VARIABLE);
  write_attribute(dataset, kLabelsAttribute, text, texts.size(), static_cast<const void*>(texts.data()), file);
}

/// Returns where the dataset's elements go.
Index add_dataset(const OutputFile& output, const std::string& name, const ArrayInfo& info) {
  const Hdf5Id file = H5Fopen(output.temporary_path().c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
  if (file < 0) output.fail(hdf5_error());
  // Nothing may be made or removed in another file, to which a link on the way could lead.
  const Hdf5Id access = H5Pcreate(H5P_DATASET_ACCESS);
  H5Pset_elink_cb(
      access, [](const char*, const char*, const char*, const char*, unsigned*, hid_t, void*) { return -1; }, nullptr);
  if (H5Lexists(file, name.c_str(), access) > 0) {
    if (Hdf5Id(H5Dopen2(file, name.c_str(), access)) < 0) output.fail(name + " exists in it, and is not a dataset");
    if (H5Ldelete(file, name.c_str(), access) < 0) output.fail(hdf5_error());
  }
  const std::vector<hsize_t> extents(info.shape.begin(), info.shape.end());
  const Hdf5Id space = H5Screate_simple(info.shape.size(), extents.data(), nullptr);
  const Hdf5Id type = hdf5_type(info.type, std::endian::native == std::endian::big);
  const Hdf5Id links = H5Pcreate(H5P_LINK_CREATE);
  const Hdf5Id layout = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_create_intermediate_group(links, 1);
  H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
  const Hdf5Id dataset = H5Dcreate2(file, name.c_str(), type, space, links, layout, access);
  if (dataset < 0) output.fail(hdf5_error());
  write_attributes(dataset, info, output);
  if (H5Fflush(file, H5F_SCOPE_LOCAL) < 0) output.fail(hdf5_error());
  return static_cast<Index>(H5Dget_offset(dataset));
}

}  // namespace

Volume create_hdf5(const Target& target, const ArrayInfo& info) {
  const Hdf5Lock lock;
  const std::shared_ptr<OutputFile> file = unfinished_file(target.path);
  // The library does not survive a write that fails, so there must be room for its own records too.
  constexpr Index kRecordBytes = 1 << 16;
  const auto before = static_cast<Index>(std::filesystem::file_size(file->temporary_path()));
  const Index bytes = bytes_of(info.shape, info.type);
  file->reserve(before + bytes + kRecordBytes);
  return volume_in(file, info, add_dataset(*file, target.dataset.empty() ? "/data" : target.dataset, info));
}

}  // namespace weft::io
