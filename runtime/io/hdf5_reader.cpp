// Reads a dataset. One that lies packed in the file is read in place, and the library decodes the others.
#include <numeric>

#include "io/formats.hpp"
#include "io/hdf5_handle.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

/// The name given, or else that of the file's only dataset.
std::string dataset_name(hid_t file, const Source& source) {
  const auto is_dataset = [](hid_t group, const char* name) { return Hdf5Id(H5Dopen2(group, name, H5P_DEFAULT)) >= 0; };
  if (!source.dataset.empty() && is_dataset(file, source.dataset.c_str())) return source.dataset;
  constexpr std::size_t kMostListed = 8;
  std::vector<std::string> names;
  const auto note = [](hid_t group, const char* name, const H5L_info_t* link, void* list) {
    auto& found = *static_cast<std::vector<std::string>*>(list);
    if (link->type == H5L_TYPE_HARD && decltype(is_dataset){}(group, name)) found.push_back(std::string("/") + name);
    return found.size() > kMostListed ? 1 : 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &names);
  if (source.dataset.empty() && names.size() == 1) return names.front();
  if (names.size() > kMostListed) names.back() = "...";
  std::string list = names.empty() ? " none" : "";
  for (const std::string& name : names) list += " " + name;
  source.file->fail((source.dataset.empty() ? "name a dataset, as in " + source.file->path().string() + ":/name"
                                            : "it has no dataset " + source.dataset) +
                    "; it holds" + list);
}

/// Sets the type, and returns whether the bytes are big-endian.
bool find_type(hid_t dataset, ArrayInfo& info, const InputFile& file) {
  const Hdf5Id stored = H5Dget_type(dataset);
  // Others than h5py name the two parts of a complex number otherwise.
  const bool is_pair = H5Tget_class(stored) == H5T_COMPOUND && H5Tget_nmembers(stored) == 2;
  const Hdf5Id known = is_pair ? H5Tcreate(H5T_COMPOUND, H5Tget_size(stored)) : H5Tcopy(stored);
  for (unsigned part = 0; is_pair && part < 2; ++part) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(stored, part), H5free_memory);
    const std::array<char, 2> letter{static_cast<char>(name ? std::tolower(static_cast<unsigned char>(*name)) : '?')};
    H5Tinsert(known, letter.data(), H5Tget_member_offset(stored, part), Hdf5Id(H5Tget_member_type(stored, part)));
  }
  for (const DType type : kAllTypes) {
    for (const bool is_big_endian : {false, true}) {
      info.type = type;
      if (H5Tequal(known, hdf5_type(type, is_big_endian)) > 0) return is_big_endian;
    }
  }
  file.fail("its dataset does not hold numbers of a type that Weft reads");
}

void read_attributes(hid_t dataset, ArrayInfo& info) {
  const auto count_of = [](hid_t attribute) {
    return attribute < 0 ? 0 : H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(attribute)));
  };
  const Hdf5Id voxel = H5Aopen(dataset, kVoxelAttribute, H5P_DEFAULT);
  if (const Index count = count_of(voxel); count == 2 || count == 3)
    H5Aread(voxel, H5T_NATIVE_DOUBLE, &info.voxel_size.at(3 - count));
  info.voxel_size = plausible(info.voxel_size);

  const Hdf5Id labels = H5Aopen(dataset, kLabelsAttribute, H5P_DEFAULT);
  if (count_of(labels) != info.shape.size()) return;
  const Hdf5Id type = H5Aget_type(labels);
  std::array<char*, Dims::kCapacity> texts{};
  if (H5Tis_variable_str(type) <= 0 || H5Aread(labels, type, static_cast<void*>(texts.data())) < 0) return;
  for (char* text : std::span(texts).first(info.shape.size())) {
    std::string label = text == nullptr ? "" : text;
    H5free_memory(text);
    for (char& letter : label) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    const bool is_known = (label.size() == 1 && std::string("ZYXTCSI").contains(label)) || label == "TIME" ||
                          label.starts_with("CHANNEL");
    info.axes += is_known ? label.front() : 'Z';
  }
  if (info.spatial_axes().size() == info.shape.size()) info.axes.clear();
}

/// Each block is a slab of whole chunks, and is decoded a few chunks at a time.
Blocks blocks_of(const std::shared_ptr<Hdf5Id>& dataset, const ArrayInfo& info, Dims chunk,
                 const std::shared_ptr<const InputFile>& file) {
  constexpr Index kPieceBytes = Index{8} << 20;
  for (int axis = chunk.size() - 1; axis >= 0; --axis) {
    chunk[axis] = std::clamp<Index>(chunk[axis], 1, info.shape[axis]);
  }
  for (int axis = chunk.size() - 1; axis >= 0; --axis) {
    chunk[axis] =
        std::min(chunk[axis] * std::max<Index>(kPieceBytes / bytes_of(chunk, info.type), 1), info.shape[axis]);
  }
  const Index bytes = bytes_of(info.shape, info.type);
  return {bytes, [slab_bytes = bytes / info.shape[0] * chunk[0]](Index offset) { return offset / slab_bytes; },
          [=](Index block, Store& packed) {
            Box slab = whole(with_extent(info.shape, 0, std::min(chunk[0], info.shape[0] - block * chunk[0])));
            slab.start[0] = block * chunk[0];
            Dims strides = info.strides();
            for (Index& stride : strides) stride *= width_of(info.type);
            std::vector<std::byte> piece(bytes_of(chunk, info.type));
            for (const Box& box : tile(slab, chunk, all_axes(chunk.size()))) {
              const std::vector<hsize_t> start(box.start.begin(), box.start.end());
              const std::vector<hsize_t> extent(box.extent.begin(), box.extent.end());
              const Hdf5Lock lock;
              const Hdf5Id selection = H5Dget_space(*dataset);
              const Hdf5Id space = H5Screate_simple(chunk.size(), extent.data(), nullptr);
              const Hdf5Id type = H5Dget_type(*dataset);
              H5Sselect_hyperslab(selection, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr);
              if (H5Dread(*dataset, type, space, selection, H5P_DEFAULT, piece.data()) < 0) file->fail(hdf5_error());
              packed.write_box(std::inner_product(box.start.begin(), box.start.end(), strides.begin(), Index{0}),
                               {width_of(info.type), box.extent, {}, strides}, piece.data());
            }
          }};
}

}  // namespace

Volume open_hdf5(const Source& source) {
  const InputFile& input = *source.file;
  const Hdf5Lock lock;
  const Hdf5Id file = H5Fopen(input.path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0) input.fail(hdf5_error());
  const auto dataset = std::make_shared<Hdf5Id>(H5Dopen2(file, dataset_name(file, source).c_str(), H5P_DEFAULT));
  ArrayInfo info;
  const bool is_big_endian = find_type(*dataset, info, input);
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank =
      std::clamp(H5Sget_simple_extent_dims(Hdf5Id(H5Dget_space(*dataset)), extents.data(), nullptr), 0, kMaxRank + 1);
  info.shape = Dims(extents.begin(), extents.begin() + rank);
  checked_bytes(input, info);
  read_attributes(*dataset, info);

  // A link may have led to another file.
  const bool is_here = Hdf5Id(H5Iget_file_id(*dataset)) == file;
  if (const haddr_t offset = H5Dget_offset(*dataset);
      is_here && offset != HADDR_UNDEF && H5Dget_storage_size(*dataset) > 0) {
    return contiguous_volume(source, info, static_cast<Index>(std::min<haddr_t>(offset, input.size())), is_big_endian);
  }
  const Hdf5Id properties = H5Dget_create_plist(*dataset);
  for (int index = 0; index < H5Pget_nfilters(properties); ++index) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, index, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0)
      input.fail("it is compressed with filter " + std::to_string(filter) + " (" + name.data() +
                 "), for which HDF5_PLUGIN_PATH has no plugin");
  }
  extents.fill(1);
  if (H5Pget_layout(properties) == H5D_CHUNKED) H5Pget_chunk(properties, rank, extents.data());
  return {info,
          in_native_order(decoded(blocks_of(dataset, info, Dims(extents.begin(), extents.begin() + rank), source.file),
                                  source.scratch_folder),
                          info.type, is_big_endian)};
}

}  // namespace weft::io
