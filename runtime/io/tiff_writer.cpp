// Writes TIFF stacks with all their planes packed one after another, which ImageJ relies on and which lets boxes be
// written in any order. libtiff writes the directories, after the planes.
#include "io/formats.hpp"
#include "io/tiff_description.hpp"
#include "io/tiff_handle.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

constexpr Index kDataOffset = 4096;

class TiffWriter final : public TiffHandle {
 public:
  TiffWriter(const OutputFile& file, const ArrayInfo& info)
      : file_(file), info_(info), end_(kDataOffset + bytes_of(info.shape, info.type)) {}

  void write_directories() {
    const Dims page(info_.shape.end() - page_rank(info_), info_.shape.end());
    const Index page_bytes = bytes_of(page, info_.type);
    const Index pages = info_.shape.product() / page.product();
    const std::string description = write_description(info_);
    constexpr Index kDirectoryBytes = 512;
    open(end_ + pages * kDirectoryBytes + std::ssize(description) < Index{1} << 32 ? "w" : "w8");
    bool good = get() != nullptr;
    for (Index number = 0; good && number < pages; ++number) {
      describe(page, description.starts_with("ImageJ"));
      if (number == 0) TIFFSetField(get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str());
      // libtiff puts a strip where it is told that the file ends, and what it then writes is left out.
      plane_ = kDataOffset + number * page_bytes;
      good = TIFFWriteRawStrip(get(), 0, &plane_, page_bytes) == page_bytes;
      plane_ = 0;
      good = good && TIFFWriteDirectory(get()) != 0;
    }
    close();
    if (!good || has_failed()) file_.fail(error());
  }

 private:
  void describe(const Dims& page, bool is_for_imagej) const {
    const int samples = page.size() == 3 ? static_cast<int>(page[2]) : 1;
    const char kind = name_of(info_.type)[0];
    TIFFSetField(get(), TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(page[0]));
    TIFFSetField(get(), TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(page[1]));
    TIFFSetField(get(), TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(page[0]));
    TIFFSetField(get(), TIFFTAG_SAMPLESPERPIXEL, samples);
    TIFFSetField(get(), TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(info_.type)));
    TIFFSetField(get(), TIFFTAG_SAMPLEFORMAT,
                 kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                 : kind == 'i' ? SAMPLEFORMAT_INT
                               : SAMPLEFORMAT_UINT);
    TIFFSetField(get(), TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(get(), TIFFTAG_PHOTOMETRIC, samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    const std::uint16_t unspecified = EXTRASAMPLE_UNSPECIFIED;
    if (samples % 2 == 0) TIFFSetField(get(), TIFFTAG_EXTRASAMPLES, 1, &unspecified);
    if (info_.voxel_size[1] == 0 || info_.voxel_size[2] == 0) return;
    // ImageJ has its unit in the description. The tag is a rational of 32 bits.
    const double unit = is_for_imagej ? 1 : 1e4;
    if (unit / std::min(info_.voxel_size[1], info_.voxel_size[2]) >= 0x1p32) return;
    TIFFSetField(get(), TIFFTAG_RESOLUTIONUNIT, is_for_imagej ? RESUNIT_NONE : RESUNIT_CENTIMETER);
    TIFFSetField(get(), TIFFTAG_YRESOLUTION, unit / info_.voxel_size[1]);
    TIFFSetField(get(), TIFFTAG_XRESOLUTION, unit / info_.voxel_size[2]);
  }

  Index read(Index offset, Index bytes, void* to) override {
    file_.read(offset, bytes, to);
    return bytes;
  }

  Index write(Index offset, Index bytes, const void* from) override {
    if (from == &plane_) return bytes;
    file_.write(offset, bytes, from);
    end_ = std::max(end_, offset + bytes);
    return bytes;
  }

  Index end() override { return plane_ > 0 ? plane_ : end_; }

  const OutputFile& file_;
  const ArrayInfo& info_;
  Index end_;
  Index plane_ = 0;  ///< the offset of the one whose strip is being placed
};

}  // namespace

Volume create_tiff(const Target& target, const ArrayInfo& info) {
  const auto file = std::make_shared<OutputFile>(target.path);
  file->reserve(kDataOffset + bytes_of(info.shape, info.type));
  TiffWriter(*file, info).write_directories();
  return volume_in(file, info, kDataOffset);
}

}  // namespace weft::io
