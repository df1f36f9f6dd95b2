// MRC2014, and the older files that IMOD and others write.
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "io/formats.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

constexpr double kMicrometresPerAngstrom = 1e-4;
constexpr bool kIsBigEndian = std::endian::native == std::endian::big;

constexpr std::array<std::pair<int, DType>, 7> kModes{{{0, DType::int8},
                                                       {1, DType::int16},
                                                       {2, DType::float32},
                                                       {3, DType::complex_int16},
                                                       {4, DType::complex64},
                                                       {6, DType::uint16},
                                                       {12, DType::float16}}};

/// Triples run from the fastest axis, except those of the cell, which run X, Y, Z.
struct Header {
  std::array<std::int32_t, 3> extent;
  std::int32_t mode;
  std::array<std::int32_t, 3> start;
  std::array<std::int32_t, 3> cell_samples;
  std::array<float, 3> cell_size;
  std::array<float, 3> cell_angles;
  std::array<std::int32_t, 3> cell_axis;  ///< counted from 1
  float least;
  float greatest;
  float mean;
  std::int32_t space_group;
  std::int32_t extended_bytes;
  std::array<std::int32_t, 3> spare;
  std::int32_t version;
  std::array<std::int32_t, 10> more_spare;
  std::int32_t imod_stamp;
  std::int32_t imod_flags;
  std::array<std::int32_t, 9> last_spare;
  std::array<float, 3> origin;
  std::array<char, 4> magic;
  std::array<std::uint8_t, 4> machine;
  float deviation;
  std::int32_t label_count;
  std::array<char, 800> labels;

  /// Which of the cell's axes runs along one of the file's.
  [[nodiscard]] int cell_axis_of(int axis) const {
    return std::ranges::is_permutation(cell_axis, std::array{1, 2, 3}) ? cell_axis.at(axis) - 1 : axis;
  }
};
static_assert(sizeof(Header) == 1024);

/// Old files have no stamp or a wrong one, but a mode or an axis read the wrong way round is absurdly large.
bool is_swapped(const Header& header) {
  const auto is_absurd = [](std::int32_t small) { return small != 0 && (small & 0xffff) == 0; };
  if (header.mode != 0) return is_absurd(header.mode);
  if (header.cell_axis[0] != 0) return is_absurd(header.cell_axis[0]);
  return header.machine[0] == (kIsBigEndian ? 0x44 : 0x11);
}

DType type_of(const Header& header, const InputFile& file) {
  constexpr std::int32_t kImodStamp = 1146047817;
  if (header.mode == 0 && header.imod_stamp == kImodStamp && (header.imod_flags & 1) == 0) return DType::uint8;
  const auto* found = std::ranges::find(kModes, header.mode, &std::pair<int, DType>::first);
  if (found == kModes.end())
    file.fail("it is not an MRC file of a mode that Weft reads: its mode is " + std::to_string(header.mode));
  return found->second;
}

void find_shape(const Header& header, const Source& source, ArrayInfo& info) {
  const auto [width, height, planes] = header.extent;
  const Index depth = header.cell_samples[2];
  if (header.space_group >= 401 && header.space_group <= 630 && depth > 0 && planes % depth == 0) {
    std::tie(info.shape, info.axes) = std::pair(Dims{planes / depth, depth, height, width}, "IZYX");
  } else if (header.space_group == 0 && planes == 1) {
    std::tie(info.shape, info.axes) = std::pair(Dims{height, width}, "YX");
  } else {
    // Space group 0 marks a stack, though IMOD long wrote it for volumes too.
    const bool is_stack = source.extension == ".mrcs" || (source.extension == ".mrc" && header.space_group == 0);
    std::tie(info.shape, info.axes) = std::pair(Dims{planes, height, width}, is_stack ? "IYX" : "ZYX");
  }
}

Header header_for(const Target& target, const ArrayInfo& info) {
  const int rank = info.shape.size();
  const Index plane = info.shape.back() * info.shape[rank - 2];
  const bool is_stack = rank == 2 || (rank == 3 && (target.extension == ".mrcs" || info.spatial_axes().size() < 3));
  Header header{};
  header.extent = {static_cast<std::int32_t>(info.shape.back()), static_cast<std::int32_t>(info.shape[rank - 2]),
                   static_cast<std::int32_t>(info.shape.product() / plane)};
  header.cell_samples = {header.extent[0], header.extent[1],
                         is_stack ? 1 : static_cast<std::int32_t>(info.shape[rank - 3])};
  header.cell_angles = {90, 90, 90};
  header.cell_axis = {1, 2, 3};
  header.space_group = is_stack ? 0 : rank == 4 ? 401 : 1;
  for (int axis = 0; axis < 3; ++axis)
    header.cell_size.at(axis) =
        static_cast<float>(info.voxel_size.at(2 - axis) / kMicrometresPerAngstrom * header.cell_samples.at(axis));
  Header model{};
  if (info.mrc_header.size() == sizeof model) std::memcpy(&model, info.mrc_header.data(), sizeof model);
  if (model.extent == header.extent) {
    std::tie(header.start, header.cell_angles, header.origin) = std::tie(model.start, model.cell_angles, model.origin);
    for (int axis = 0; axis < 3; ++axis) header.cell_axis.at(axis) = model.cell_axis_of(axis) + 1;
    if (rank < 4) std::tie(header.cell_samples, header.cell_size) = std::tie(model.cell_samples, model.cell_size);
  }
  const auto* mode = std::ranges::find(kModes, info.type, &std::pair<int, DType>::second);
  if (mode == kModes.end())
    throw Error(ErrorCode::invalid_argument,
                "cannot write " + target.path.string() + ": MRC cannot hold " + name_of(info.type));
  header.mode = mode->first;
  // These say that the statistics are not known.
  header.greatest = header.deviation = -1;
  header.mean = -2;
  header.version = 20141;
  header.magic = {'M', 'A', 'P', ' '};
  header.machine = kIsBigEndian ? std::array<std::uint8_t, 4>{0x11, 0x11} : std::array<std::uint8_t, 4>{0x44, 0x44};
  return header;
}

/// Viewers set their contrast by these.
void find_statistics(Store& store, Index count, Header& header) {
  constexpr Index kLanes = 16;
  std::vector<float> values(std::min<Index>(round_up(count, kLanes), 1 << 18));
  float first = 0;
  store.read(0, sizeof first, reinterpret_cast<std::byte*>(&first));
  std::array<float, kLanes> least{};
  std::array<double, kLanes> sum{};
  least.fill(first);
  auto greatest = least;
  auto squares = sum;
  for (Index done = 0; done < count; done += std::ssize(values)) {
    const Index held = std::min(count - done, std::ssize(values));
    store.read(done * 4, held * 4, reinterpret_cast<std::byte*>(values.data()));
    std::fill(values.begin() + held, values.end(), first);
    for (Index start = 0; start < held; start += kLanes) {
      for (Index lane = 0; lane < kLanes; ++lane) {
        const float value = values[start + lane];
        least[lane] = std::min(least[lane], value);
        greatest[lane] = std::max(greatest[lane], value);
        sum[lane] += double{value} - first;
        squares[lane] += (double{value} - first) * (double{value} - first);
      }
    }
  }
  const double shift = std::reduce(sum.begin(), sum.end()) / static_cast<double>(count);
  if (!std::isfinite(shift)) return;
  header.least = std::ranges::min(least);
  header.greatest = std::ranges::max(greatest);
  header.mean = static_cast<float>(first + shift);
  header.deviation = static_cast<float>(std::sqrt(
      std::max(std::reduce(squares.begin(), squares.end()) / static_cast<double>(count) - shift * shift, 0.0)));
}

}  // namespace

Volume open_mrc(const Source& source) {
  Header header{};
  source.file->read(0, sizeof header, &header);
  const bool is_big_endian = is_swapped(header) != kIsBigEndian;
  in_native_order(stored_in(source.file, {0}, sizeof header), DType::int32, is_big_endian)
      ->read(0, sizeof header, reinterpret_cast<std::byte*>(&header));
  ArrayInfo info{type_of(header, *source.file)};
  find_shape(header, source, info);
  for (int axis = 0; axis < 3; ++axis) {
    const int along = header.cell_axis_of(axis);
    if (header.cell_samples.at(along) > 0)
      info.voxel_size.at(2 - axis) =
          header.cell_size.at(along) * kMicrometresPerAngstrom / header.cell_samples.at(along);
  }
  info.voxel_size = plausible(info.voxel_size);
  info.mrc_header.assign(reinterpret_cast<const char*>(&header), sizeof header);
  if (header.extended_bytes < 0) source.file->fail("its extended header has a negative length");
  return contiguous_volume(source, info, Index{sizeof header} + header.extended_bytes, is_big_endian);
}

Volume create_mrc(const Target& target, const ArrayInfo& info) {
  Header header = header_for(target, info);
  const auto file = std::make_shared<OutputFile>(target.path);
  file->reserve(Index{sizeof header} + bytes_of(info.shape, info.type));
  Volume volume = volume_in(file, info, sizeof header);
  volume.commit = [=, store = volume.store] mutable {
    if (info.type == DType::float32) find_statistics(*store, info.shape.product(), header);
    file->write(0, sizeof header, &header);
    file->commit();
  };
  return volume;
}

}  // namespace weft::io
