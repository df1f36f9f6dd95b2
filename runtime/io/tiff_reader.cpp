// Reads TIFF stacks. Pages that lie in the file as they are in memory are read in place, and libtiff decodes the
// others.
#include <cstring>

#include "io/formats.hpp"
#include "io/tiff_description.hpp"
#include "io/tiff_handle.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

class TiffReader final : public TiffHandle {
 public:
  explicit TiffReader(std::shared_ptr<const InputFile> file) : file_(std::move(file)) {
    // Without mapping the file, and without cutting its strips.
    open("rmc");
    if (get() == nullptr) fail("it is not a whole TIFF file");
  }

  [[noreturn]] void fail(const std::string& cause) const {
    file_->fail((met_the_end_ ? "the file is cut short" : cause) + (error().empty() ? "" : " (" + error() + ")"));
  }

  template <class Value>
  [[nodiscard]] Value tag(std::uint32_t name, Value otherwise = {}) const {
    TIFFGetField(get(), name, &otherwise);
    return otherwise;
  }

  /// Returns false after the last page.
  bool next_page() {
    if (TIFFLastDirectory(get()) != 0) return false;
    if (TIFFReadDirectory(get()) == 0) fail("a page's directory is damaged");
    return true;
  }

  /// libtiff takes a directory whose link to the next is cut off for the last.
  void check_whole() const {
    if (met_the_end_ || has_failed()) fail("a read failed");
  }

  void go_to(Index directory) {
    if (TIFFSetSubDirectory(get(), directory) == 0) fail("a page's directory is damaged");
    if (tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG)
      TIFFSetField(get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }

  [[nodiscard]] ArrayInfo page() const {
    const Index height = tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    const Index width = tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    const Index samples = tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
    if (tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) != 1) fail("its pages are volumes, which Weft does not read");
    if (samples == 1) return {type(), {height, width}, false, "YX"};
    if (tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE)
      return {type(), {samples, height, width}, false, "SYX"};
    return {type(), {height, width, samples}, false, "YXS"};
  }

  /// Checks that the page's data is in the file. Returns where it starts if it is packed there, and otherwise -1.
  [[nodiscard]] Index locate_page(Index page_bytes) const {
    const int compression = tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (TIFFIsCODECConfigured(compression) == 0)
      fail("libtiff cannot decode its compression, number " + std::to_string(compression));
    if (tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR && compression != COMPRESSION_JPEG)
      fail("its colours are YCbCr, which Weft reads only from JPEG");
    const bool is_tiled = TIFFIsTiled(get()) != 0;
    bool is_packed = !is_tiled && compression == COMPRESSION_NONE &&
                     tag<std::uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
    const auto size = static_cast<std::uint64_t>(file_->size());
    const std::uint64_t first = TIFFGetStrileOffset(get(), 0);
    std::uint64_t held = 0;
    for (std::uint32_t part = 0, parts = is_tiled ? TIFFNumberOfTiles(get()) : TIFFNumberOfStrips(get()); part < parts;
         ++part) {
      const std::uint64_t offset = TIFFGetStrileOffset(get(), part);
      const std::uint64_t bytes = TIFFGetStrileByteCount(get(), part);
      if (offset > size || bytes > size - offset) file_->fail("the file is cut short: a page's data lies past its end");
      if (bytes == 0) file_->fail("its header claims " + to_string(page().shape) + ", but part of a page has no data");
      is_packed = is_packed && offset == first + held;
      held += bytes;
    }
    // No codec packs more tightly than this, so a page that would have to is a lie.
    constexpr std::uint64_t kTightestPacking = 1 << 16;
    if (held * (compression == COMPRESSION_NONE ? 1 : kTightestPacking) <
        static_cast<std::uint64_t>(std::max(page_bytes, is_tiled ? TIFFTileSize(get()) : 0))) {
      file_->fail("the file is cut short: its header claims pages of " + to_string(page().shape) +
                  ", but one holds only " + std::to_string(held) + " bytes");
    }
    return is_packed && held == static_cast<std::uint64_t>(page_bytes) ? static_cast<Index>(first) : -1;
  }

  /// The rows that are decoded together.
  [[nodiscard]] Index row_unit() const {
    const Index height = tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    return std::clamp<Index>(
        tag<std::uint32_t>(TIFFIsTiled(get()) != 0 ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, height), 1, height);
  }

  /// Writes rows [first, end) of one sample plane of the page, whose row 0 belongs at `offset`.
  void decode(int sample, Index first, Index end, Index row_bytes, Store& packed, Index offset) const {
    if (TIFFIsTiled(get()) != 0) return decode_tiles(sample, first, end, row_bytes, packed, offset);
    if (TIFFScanlineSize(get()) != row_bytes) fail("its rows are not of the size that its tags give");
    if (row_unit() * row_bytes <= (8 << 20)) return decode_strips(sample, first, end, row_bytes, packed, offset);
    const Index group = std::clamp<Index>((1 << 20) / row_bytes, 1, end - first);
    std::vector<std::byte> rows(group * row_bytes);
    // A strip is decoded from its start.
    for (Index row = first - first % row_unit(); row < end; ++row) {
      const Index place = row < first ? 0 : (row - first) % group;
      if (TIFFReadScanline(get(), &rows[place * row_bytes], row, sample) < 0) fail("a page's data is damaged");
      if (row >= first && (place + 1 == group || row + 1 == end))
        packed.write(offset + (row - place) * row_bytes, (place + 1) * row_bytes, rows.data());
    }
  }

 private:
  [[nodiscard]] DType type() const {
    const int bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
    const int format = tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    const std::string kind = format == SAMPLEFORMAT_INT             ? "int"
                             : format == SAMPLEFORMAT_IEEEFP        ? "float"
                             : format == SAMPLEFORMAT_COMPLEXIEEEFP ? "complex"
                             : format == SAMPLEFORMAT_COMPLEXINT    ? "complex-int"
                                                                    : "uint";
    const std::optional<DType> found =
        type_named(kind + std::to_string(format == SAMPLEFORMAT_COMPLEXINT ? bits / 2 : bits));
    if (!found) fail("its samples are " + kind + " of " + std::to_string(bits) + " bits, which Weft does not read");
    return *found;
  }

  /// Faster than row by row.
  void decode_strips(int sample, Index first, Index end, Index row_bytes, Store& packed, Index offset) const {
    const Index rows = row_unit();
    std::vector<std::byte> strip(rows * row_bytes);
    for (Index top = first - first % rows; top < end; top += rows) {
      const Index from = std::max(top, first);
      const Index kept = std::min(top + rows, end) - from;
      if (TIFFReadEncodedStrip(get(), TIFFComputeStrip(get(), top, sample), strip.data(), -1) <
          (from - top + kept) * row_bytes)
        fail("a page's data is damaged");
      packed.write(offset + from * row_bytes, kept * row_bytes, &strip[(from - top) * row_bytes]);
    }
  }

  void decode_tiles(int sample, Index first, Index end, Index row_bytes, Store& packed, Index offset) const {
    const Index width = tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    const Index tile_width = tag<std::uint32_t>(TIFFTAG_TILEWIDTH);
    const Index tile_height = tag<std::uint32_t>(TIFFTAG_TILELENGTH);
    const Index pixel = row_bytes / width;
    if (TIFFTileSize(get()) != tile_width * tile_height * pixel)
      fail("its tiles are not of the size that its tags give");
    std::vector<std::byte> tile(TIFFTileSize(get()));
    const Index group = std::max<Index>((4 << 20) / std::ssize(tile), 1) * tile_width;
    std::vector<std::byte> band;
    for (Index top = first - first % tile_height; top < end; top += tile_height) {
      const Index from = std::max(top, first);
      const Index rows = std::min(top + tile_height, end) - from;
      for (Index left = 0; left < width; left += group) {
        const Index band_bytes = std::min(group, width - left) * pixel;
        band.resize(rows * band_bytes);
        for (Index x = 0; x * pixel < band_bytes; x += tile_width) {
          if (TIFFReadTile(get(), tile.data(), left + x, top, 0, sample) < 0) fail("a page's data is damaged");
          for (Index row = 0; row < rows; ++row) {
            std::memcpy(&band[row * band_bytes + x * pixel], &tile[(from - top + row) * tile_width * pixel],
                        std::min(tile_width * pixel, band_bytes - x * pixel));
          }
        }
        packed.write_box(offset + from * row_bytes + left * pixel, {1, {rows, band_bytes}, {}, {row_bytes, 1}},
                         band.data());
      }
    }
  }

  Index read(Index offset, Index bytes, void* to) override {
    const Index held = std::clamp<Index>(file_->size() - offset, 0, bytes);
    met_the_end_ = met_the_end_ || held < bytes;
    file_->read(offset, held, to);
    return held;
  }
  Index write(Index /*offset*/, Index /*bytes*/, const void* /*from*/) override { return 0; }
  Index end() override { return file_->size(); }

  std::shared_ptr<const InputFile> file_;
  bool met_the_end_ = false;
};

/// Each block is some rows of one sample plane of one page. Each thread decodes with a handle of its own.
Blocks blocks_of(const Source& source, const ArrayInfo& page, std::vector<Index> directories, Index row_unit) {
  const Index samples = page.axes == "SYX" ? page.shape[0] : 1;
  const Index height = page.shape[page.axes == "SYX" ? 1 : 0];
  const Index sheet_bytes = bytes_of(page.shape, page.type) / samples;
  const Index row_bytes = sheet_bytes / height;
  const Index rows = round_up(ceil_div(Index{4} << 20, row_bytes), row_unit);
  const Index bands = ceil_div(height, rows);
  return {sheet_bytes * samples * std::ssize(directories),
          [=](Index offset) { return offset / sheet_bytes * bands + offset % sheet_bytes / row_bytes / rows; },
          [=, file = source.file, directories = std::move(directories)](Index block, Store& packed) {
            const Index sheet = block / bands;
            TiffReader reader(file);
            reader.go_to(directories[sheet / samples]);
            reader.decode(static_cast<int>(sheet % samples), block % bands * rows,
                          std::min((block % bands + 1) * rows, height), row_bytes, packed, sheet * sheet_bytes);
          }};
}

}  // namespace

Volume open_tiff(const Source& source) {
  TiffReader reader(source.file);
  const std::string description = reader.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  TiffPages pages{.resolution = {reader.tag<float>(TIFFTAG_YRESOLUTION), reader.tag<float>(TIFFTAG_XRESOLUTION)},
                  .is_in_centimetres = reader.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER};
  std::vector<Index> directories;
  std::vector<Index> offsets;
  Index row_unit = 1;
  do {
    // Previews and the levels of a pyramid are not planes.
    if ((reader.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0) continue;
    const ArrayInfo page = reader.page();
    const Index page_bytes = checked_bytes(*source.file, page);
    if (directories.empty()) std::tie(pages.page, row_unit) = std::pair(page, reader.row_unit());
    if (page.shape != pages.page.shape || page.type != pages.page.type || page.axes != pages.page.axes) {
      source.file->fail("its pages differ: the first is " + to_string(pages.page.shape) + " " +
                        name_of(pages.page.type) + ", and a later one " + to_string(page.shape) + " " +
                        name_of(page.type));
    }
    directories.push_back(static_cast<Index>(TIFFCurrentDirOffset(reader.get())));
    offsets.push_back(reader.locate_page(page_bytes));
  } while (reader.next_page());
  if (directories.empty()) source.file->fail("it holds only previews");
  reader.check_whole();

  pages.count = std::ssize(directories);
  const TiffStack stack = read_description(description, pages, *source.file);
  const bool is_packed = std::ranges::min(offsets) >= 0;
  const bool is_big_endian = TIFFIsBigEndian(reader.get()) != 0;
  if (stack.planes > pages.count) {
    if (!is_packed)
      source.file->fail("the file is cut short: its description has " + std::to_string(stack.planes) +
                        " planes, but it has one compressed page");
    return contiguous_volume(source, stack.info, offsets.front(), is_big_endian);
  }
  for (std::vector<Index>* list : {&directories, &offsets}) {
    std::ranges::transform(stack.page_of_plane, list->begin(), [by_page = *list](Index page) { return by_page[page]; });
  }
  if (!is_packed)
    return {stack.info, decoded(blocks_of(source, pages.page, directories, row_unit), source.scratch_folder)};
  return {stack.info, in_native_order(stored_in(source.file, offsets, bytes_of(pages.page.shape, pages.page.type)),
                                      pages.page.type, is_big_endian)};
}

}  // namespace weft::io
