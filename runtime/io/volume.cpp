#include "io/volume.hpp"

#include <cmath>

#include "io/formats.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

struct Format {
  std::vector<std::string> extensions;
  Volume (*open)(const Source&);
  Volume (*create)(const Target&, const ArrayInfo&);
};

const std::array<Format, 6>& formats() {
  static const std::array<Format, 6> kAll{{{{".npy"}, open_npy, create_npy},
                                           {{".mrc", ".mrcs", ".rec", ".map"}, open_mrc, create_mrc},
                                           {{".tif", ".tiff", ".btf", ".tf8"}, open_tiff, create_tiff},
                                           {{".h5", ".hdf5", ".hdf", ".nxs"}, open_hdf5, create_hdf5},
                                           {{".raw", ".bin", ".dat", ".iq"}, open_raw, create_raw},
                                           {{".txt", ".csv", ".tsv"}, open_table, nullptr}}};
  return kAll;
}

const Format* format_with(const std::string& extension) {
  const auto* found = std::ranges::find_if(
      formats(), [&](const Format& format) { return std::ranges::count(format.extensions, extension) > 0; });
  return found == formats().end() ? nullptr : found;
}

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

Target parse_name(const std::string& name) {
  for (std::size_t colon = name.find(':'); colon != std::string::npos; colon = name.find(':', colon + 1)) {
    const std::string extension = extension_of(name.substr(0, colon));
    if (const Format* format = format_with(extension); format != nullptr && format->open == open_hdf5)
      return {name.substr(0, colon), extension, name.substr(colon + 1)};
  }
  return {name, extension_of(name), ""};
}

const Format& format_of(const Target& target, bool writes) {
  const Format* format = format_with(target.extension);
  if (format != nullptr && (!writes || format->create != nullptr)) return *format;
  std::string known;
  for (const Format& other : formats()) {
    for (const std::string& extension : other.extensions)
      known += writes && other.create == nullptr ? "" : " " + extension;
  }
  throw Error(ErrorCode::invalid_argument, "Weft cannot " + std::string(writes ? "write" : "read") + " the format of " +
                                               target.path.string() + ": its name must end in one of" + known);
}

}  // namespace

std::filesystem::path path_of(const std::string& name) { return parse_name(name).path; }

Volume open_volume(const std::string& name, const RawLayout& raw, const std::filesystem::path& scratch_folder) {
  const Target parts = parse_name(name);
  const Source source{std::make_shared<InputFile>(parts.path), parts.extension, parts.dataset, raw, scratch_folder};
  // Raw files have extensions without number, and MATLAB's tables often end in .dat.
  if (raw.type && format_with(parts.extension) == nullptr) return open_raw(source);
  if (!raw.type && parts.extension == ".dat") return open_table(source);
  const Format& format = format_of(parts, false);
  if (format.open != open_raw && (raw.type || !raw.shape.empty() || raw.big_endian))
    source.file->fail("it gives its own shape and type, which may be stated only for a raw file");
  return format.open(source);
}

ArrayInfo storable(const std::string& name, ArrayInfo info) {
  const Target parts = parse_name(name);
  const Format& format = format_of(parts, true);
  const auto refuse = [&](const std::string& cause) {
    throw Error(ErrorCode::invalid_argument, "cannot write " + name + ": " + cause);
  };
  if (!info.axes.empty() && std::ssize(info.axes) != info.shape.size()) refuse("the axes need one letter each");
  info.fortran_order = info.fortran_order && format.create == create_npy;
  if (format.create != create_raw && is_complex(info.type) && !is_floating(info.type))
    refuse("only a raw file holds complex integers");
  if (format.create == create_tiff) {
    if (is_complex(info.type)) refuse("TIFF cannot hold a complex result; use NPY, HDF5 or MRC");
    if (info.shape.size() < 2) refuse("TIFF needs at least two dimensions");
    if (std::ranges::max(info.shape) >= Index{1} << 31) refuse("TIFF cannot hold an axis of 2^31 elements");
  }
  if (format.create == create_mrc) {
    if (info.type == DType::int32) info.type = DType::float32;
    if (precision_of(info.type) != Precision::float32)
      refuse(std::string("MRC cannot hold ") + name_of(info.type) + "; ask for single precision, or use NPY or HDF5");
    if (info.shape.size() < 2 || info.shape.size() > 4) refuse("MRC needs two to four dimensions");
    const Index planes = info.shape.product() / info.shape.back() / info.shape[info.shape.size() - 2];
    if (std::max(std::ranges::max(info.shape), planes) >= Index{1} << 31)
      refuse("MRC cannot hold an axis of 2^31 elements");
  }
  return info;
}

Volume create_volume(const std::string& name, const ArrayInfo& info) {
  const ArrayInfo stored = storable(name, info);
  if (stored.type != info.type)
    throw Error(ErrorCode::invalid_argument, "cannot write " + name + ": its format cannot hold " + name_of(info.type));
  const Target target = parse_name(name);
  return format_of(target, true).create(target, stored);
}

Index checked_bytes(const InputFile& file, const ArrayInfo& info) {
  if (info.shape.empty()) file.fail("it holds a single number, not an array");
  if (info.shape.size() > kMaxRank) file.fail("it has more than " + std::to_string(kMaxRank) + " dimensions");
  if (std::ranges::min(info.shape) < 1) file.fail("it is empty: its shape is " + to_string(info.shape));
  Index room = Index{1} << 55;
  for (const Index extent : info.shape) room /= extent;
  if (room == 0) file.fail("its header claims " + to_string(info.shape) + ", which is too large to address");
  return bytes_of(info.shape, info.type);
}

Volume contiguous_volume(const Source& source, const ArrayInfo& info, Index offset, bool is_big_endian) {
  const Index bytes = checked_bytes(*source.file, info);
  if (const Index held = std::max<Index>(source.file->size() - offset, 0); held < bytes) {
    source.file->fail("the file is cut short: its header claims " + to_string(info.shape) + " " + name_of(info.type) +
                      ", but it holds only " + std::to_string(held) + " bytes of data");
  }
  return {info, in_native_order(stored_in(source.file, {offset}, bytes), info.type, is_big_endian)};
}

Volume volume_in(const std::shared_ptr<OutputFile>& file, const ArrayInfo& info, Index offset) {
  return {info, stored_in(file, offset), [file] { file->commit(); }};
}

Volume volume_after(const Target& target, const ArrayInfo& info, const std::string& header) {
  const auto file = std::make_shared<OutputFile>(target.path);
  file->reserve(std::ssize(header) + bytes_of(info.shape, info.type));
  file->write(0, std::ssize(header), header.data());
  return volume_in(file, info, std::ssize(header));
}

std::array<double, 3> plausible(std::array<double, 3> voxel_size) {
  for (double& size : voxel_size) size = size > 1e-12 && size < 1e12 ? size : 0;
  return voxel_size;
}

}  // namespace weft::io
