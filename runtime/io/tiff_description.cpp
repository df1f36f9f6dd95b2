#include "io/tiff_description.hpp"

#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <pugixml.hpp>
#include <sstream>

#include "io/formats.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

/// 0 for a unit that is not a length.
double micrometres_in(const std::string& unit) {
  static const std::map<std::string, double> kUnits{
      {"pm", 1e-6},      {"A", 1e-4},        {"Å", 1e-4},    {"\xe2\x84\xab", 1e-4},
      {"\\u00C5", 1e-4}, {"angstrom", 1e-4}, {"nm", 1e-3},   {"um", 1},
      {"µm", 1},         {"\xce\xbcm", 1},   {"\xb5m", 1},   {"\\u00B5m", 1},
      {"micron", 1},     {"microns", 1},     {"mm", 1e3},    {"cm", 1e4},
      {"m", 1e6},        {"meter", 1e6},     {"inch", 25400}};
  const auto found = kUnits.find(unit);
  return found == kUnits.end() ? 0 : found->second;
}

template <class Number>
Number number_in(std::string_view text, Number otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

std::string text_of(double value) { return nlohmann::json(value).dump(); }

class StackReader {
 public:
  StackReader(const TiffPages& pages, const InputFile& file) : pages_(pages), file_(file) {
    take_resolution(pages.is_in_centimetres ? 1e4 : 0);
  }

  TiffStack plain() {
    add_axis('Z', pages_.count);
    return finish();
  }

  TiffStack imagej(const std::string& text) {
    std::map<std::string, std::string> keys;
    std::istringstream lines(text);
    for (std::string key, value; std::getline(lines, key, '=') && std::getline(lines, value);) keys[key] = value;
    for (const auto& [letter, key] : {std::pair{'T', "frames"}, {'Z', "slices"}, {'C', "channels"}}) {
      // The channels of a colour picture are its samples.
      const auto extent = number_in<Index>(keys[key], 1);
      if (letter != 'C' || pages_.page.axes == "YX" ||
          stack_.planes * extent <= number_in(keys["images"], pages_.count))
        add_axis(letter, extent);
    }
    const Index images = number_in(keys["images"], stack_.planes == 1 ? pages_.count : stack_.planes);
    if (stack_.planes == 1) add_axis('Z', images);
    if (stack_.planes != images)
      file_.fail("its ImageJ description has " + std::to_string(images) +
                 " images, but channels, slices and frames for " + std::to_string(stack_.planes));
    take_resolution(micrometres_in(keys["unit"]));
    stack_.info.voxel_size[0] = std::abs(number_in(keys["spacing"], stack_.info.axes.contains('Z') ? 1.0 : 0.0)) *
                                micrometres_in(keys[keys.contains("zunit") ? "zunit" : "unit"]);
    return finish(true);
  }

  TiffStack ome(const std::string& text) {
    pugi::xml_document document;
    if (!document.load_buffer(text.data(), text.size())) file_.fail("its OME description is not well-formed XML");
    const auto named = [](const char* name) {
      return [=](pugi::xml_node node) {
        return std::string_view(node.name()) == name ||
               std::string_view(node.name()).ends_with(std::string(":") + name);
      };
    };
    const pugi::xml_node pixels = document.find_node(named("Pixels"));
    if (!pixels) file_.fail("its OME description is in another file");
    const std::string order = pixels.attribute("DimensionOrder").value();
    if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string("XYZCT")))
      file_.fail("its OME description has no valid DimensionOrder");
    const Index samples =
        pages_.page.axes == "YX" ? 1 : pages_.page.shape[static_cast<Index>(pages_.page.axes.find('S'))];
    for (const char letter : {order[4], order[3], order[2]}) {
      add_axis(letter, number_in<Index>(pixels.attribute((std::string("Size") + letter).c_str()).value(), 1) /
                           (letter == 'C' ? samples : 1));
    }
    for (int axis = 0; axis < 3; ++axis) {
      const std::string key = std::string("PhysicalSize") + "ZYX"[axis];
      stack_.info.voxel_size.at(axis) = number_in(pixels.attribute(key.c_str()).value(), 0.0) *
                                        micrometres_in(pixels.attribute((key + "Unit").c_str()).as_string("um"));
    }
    if (stack_.planes != pages_.count) {
      file_.fail("its OME description has " + std::to_string(stack_.planes) + " planes, but it has " +
                 std::to_string(pages_.count) + " pages: " +
                 (stack_.planes > pages_.count ? "the file is cut short, or the stack goes on in other files"
                                               : "it holds several series; save the one you want by itself"));
    }
    stack_.page_of_plane.resize(stack_.planes);
    std::iota(stack_.page_of_plane.begin(), stack_.page_of_plane.end(), 0);
    for (const pugi::xml_node run : pixels.children()) {
      if (named("TiffData")(run)) place_run(run);
    }
    return finish();
  }

  /// Null if the text is not tifffile's, or was left by it on pages that have since changed.
  std::optional<TiffStack> shaped(const std::string& text) {
    const nlohmann::json keys = nlohmann::json::parse(text.substr(0, 1 << 16), nullptr, false);
    if (!keys.is_object() || !keys.contains("shape") || !keys["shape"].is_array()) return std::nullopt;
    if (keys["shape"].size() > kMaxRank) file_.fail("it has more than " + std::to_string(kMaxRank) + " dimensions");
    ArrayInfo info = stack_.info;
    info.type = pages_.page.type;
    for (const nlohmann::json& extent : keys["shape"])
      info.shape.push_back(extent.is_number_unsigned() ? extent.get<Index>() : 0);
    const Index page_bytes = bytes_of(pages_.page.shape, info.type);
    const Index bytes = checked_bytes(file_, info);
    if (bytes % page_bytes != 0 || bytes / page_bytes < pages_.count) return std::nullopt;
    const int outer = info.shape.size() - pages_.page.shape.size();
    if (keys.contains("axes") && keys["axes"].is_string() &&
        std::ssize(keys["axes"].get<std::string>()) == info.shape.size()) {
      info.axes = keys["axes"];
      std::ranges::replace_if(info.axes, [](char letter) { return !std::string_view("ZYXTCS").contains(letter); }, 'I');
    } else if (pages_.page.axes != "YX" && outer >= 0) {
      info.axes = (outer == 0 ? "" : std::string(outer - 1, 'I') + "Z") + pages_.page.axes;
    }
    if (keys.contains("spacing") && keys["spacing"].is_number() && keys.contains("unit") && keys["unit"].is_string()) {
      info.voxel_size[0] = keys["spacing"].get<double>() * micrometres_in(keys["unit"]);
    }
    stack_ = {info, bytes / page_bytes};
    return checked(true);
  }

 private:
  void take_resolution(double micrometres) {
    for (int axis = 0; axis < 2; ++axis)
      stack_.info.voxel_size.at(axis + 1) =
          pages_.resolution.at(axis) > 0 ? micrometres / pages_.resolution.at(axis) : 0;
  }

  void add_axis(char letter, Index extent) {
    if (extent < 1 || extent > (Index{1} << 32) / stack_.planes)
      file_.fail(std::string("its description claims ") + std::to_string(extent) + " planes along " + letter);
    if (extent == 1) return;
    stack_.info.axes += letter;
    stack_.info.shape.push_back(extent);
    stack_.planes *= extent;
  }

  void place_run(pugi::xml_node run) {
    const auto number = [&](const std::string& key, Index otherwise) {
      return std::clamp(number_in(run.attribute(key.c_str()).value(), otherwise), Index{-1}, stack_.planes + 1);
    };
    Index plane = 0;
    for (int axis = 0; axis < stack_.info.shape.size(); ++axis)
      plane = plane * stack_.info.shape[axis] +
              std::min(number(std::string("First") + stack_.info.axes[axis], 0), stack_.info.shape[axis]);
    const Index page = number("IFD", 0);
    const Index count = number("PlaneCount", run.attribute("IFD").empty() ? stack_.planes - plane : 1);
    placed_ += count;
    if (std::min({plane, page, count}) < 0 || std::max(plane, page) + count > stack_.planes ||
        placed_ > 2 * stack_.planes)
      file_.fail("its OME description names planes that it does not have");
    std::iota(stack_.page_of_plane.begin() + plane, stack_.page_of_plane.begin() + plane + count, page);
  }

  TiffStack finish(bool may_lack_pages = false) {
    stack_.info.type = pages_.page.type;
    stack_.info.axes += pages_.page.axes;
    for (const Index extent : pages_.page.shape) stack_.info.shape.push_back(extent);
    return checked(may_lack_pages);
  }

  TiffStack checked(bool may_lack_pages) {
    checked_bytes(file_, stack_.info);
    if (stack_.planes != pages_.count && (!may_lack_pages || pages_.count != 1)) {
      file_.fail(std::string(stack_.planes > pages_.count ? "the file is cut short: " : "") + "its description has " +
                 std::to_string(stack_.planes) + " planes, but it has " + std::to_string(pages_.count) + " pages");
    }
    stack_.info.voxel_size = plausible(stack_.info.voxel_size);
    return stack_;
  }

  const TiffPages& pages_;
  const InputFile& file_;
  TiffStack stack_;
  Index placed_ = 0;
};

std::string imagej_text(const ArrayInfo& info, const std::string& stack_axes) {
  std::string text =
      "ImageJ=1.11a\nimages=" + std::to_string(Dims(info.shape.begin(), info.shape.end() - 2).product()) + "\n";
  for (const auto& [letter, key] : {std::pair{'C', "channels"}, {'Z', "slices"}, {'T', "frames"}}) {
    if (const std::size_t axis = stack_axes.find(letter); axis != std::string::npos)
      text += std::string(key) + "=" + std::to_string(info.shape[static_cast<Index>(axis)]) + "\n";
  }
  if (!stack_axes.empty()) text += "hyperstack=true\nmode=grayscale\n";
  if (info.voxel_size[2] > 0) text += "unit=um\n";
  if (info.voxel_size[2] > 0 && info.voxel_size[0] > 0) text += "spacing=" + text_of(info.voxel_size[0]) + "\n";
  return text;
}

std::string ome_text(const ArrayInfo& info, const std::string& stack_axes) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("OME");
  root.append_attribute("xmlns") = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
  pugi::xml_node image = root.append_child("Image");
  image.append_attribute("ID") = "Image:0";
  pugi::xml_node pixels = image.append_child("Pixels");
  pixels.append_attribute("ID") = "Pixels:0";
  std::string order = "XY" + std::string(stack_axes.rbegin(), stack_axes.rend());
  for (const char letter : {'Z', 'C', 'T'}) order += stack_axes.contains(letter) ? "" : std::string(1, letter);
  pixels.append_attribute("DimensionOrder") = order.c_str();
  pixels.append_attribute("Type") = info.type == DType::float32   ? "float"
                                    : info.type == DType::float64 ? "double"
                                                                  : name_of(info.type);
  for (const char letter : order) {
    const std::size_t axis = info.axes.find(letter);
    pixels.append_attribute((std::string("Size") + letter).c_str()) =
        axis == std::string::npos ? 1LL : info.shape[static_cast<Index>(axis)];
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (info.voxel_size.at(axis) > 0)
      pixels.append_attribute((std::string("PhysicalSize") + "ZYX"[axis]).c_str()) =
          text_of(info.voxel_size.at(axis)).c_str();
  }
  for (long long channel = 0; channel < pixels.attribute("SizeC").as_llong(); ++channel) {
    pugi::xml_node entry = pixels.append_child("Channel");
    entry.append_attribute("ID") = ("Channel:0:" + std::to_string(channel)).c_str();
    entry.append_attribute("SamplesPerPixel") = 1;
  }
  pixels.append_child("TiffData");
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

}  // namespace

TiffStack read_description(const std::string& text, const TiffPages& pages, const InputFile& file) {
  if (text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")) return StackReader(pages, file).imagej(text);
  if (text.contains("OME") && text.contains("openmicroscopy.org")) return StackReader(pages, file).ome(text);
  if (std::optional<TiffStack> stack = text.starts_with('{') ? StackReader(pages, file).shaped(text) : std::nullopt)
    return *stack;
  return StackReader(pages, file).plain();
}

int page_rank(const ArrayInfo& info) { return info.axes.ends_with("YXS") && info.shape.back() <= 4 ? 3 : 2; }

std::string write_description(const ArrayInfo& info) {
  const int rank = info.shape.size();
  const std::string axes = info.axes.empty() && rank <= 3 ? std::string("ZYX").substr(3 - rank) : info.axes;
  const std::string stack_axes = axes.ends_with("YX") ? axes.substr(0, axes.size() - 2) : "?";
  const auto is_known = [&](char letter) {
    return std::string_view("TZC").contains(letter) && std::ranges::count(stack_axes, letter) == 1;
  };
  // The microscopists' formats drop axes of one element.
  if (std::ranges::all_of(stack_axes, is_known) && !info.shape.contains(1)) {
    const bool is_in_order =
        std::ranges::is_sorted(stack_axes, {}, [](char letter) { return std::string_view("TZC").find(letter); });
    ArrayInfo named = info;
    named.axes = axes;
    if (is_in_order && (info.type == DType::float32 || info.type == DType::uint8 || info.type == DType::uint16))
      return imagej_text(named, stack_axes);
    if (size_of(info.type) <= 4 || info.type == DType::float64) return ome_text(named, stack_axes);
  }
  nlohmann::json keys{{"shape", std::vector<Index>(info.shape.begin(), info.shape.end())}};
  if (!info.axes.empty()) keys["axes"] = info.axes;
  if (info.voxel_size[0] > 0) keys.update({{"spacing", info.voxel_size[0]}, {"unit", "um"}});
  return keys.dump();
}

}  // namespace weft::io
