// NumPy's files: format versions 1 to 3, either memory order, either byte order.
#include <bit>
#include <charconv>
#include <string_view>

#include "io/formats.hpp"
#include "spec/box.hpp"

namespace weft::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr Index kLongestHeader = 1 << 20;
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

struct NpyHeader : ArrayInfo {
  bool is_big_endian = false;
};

/// Such as "f4".
std::string code_of(DType type) { return name_of(type)[0] + std::to_string(size_of(type)); }

/// Reads the Python dictionary literal of a header.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, const InputFile& file) : rest_(text), file_(file) {}

  NpyHeader parse() {
    NpyHeader header;
    unsigned seen = 0;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        parse_type(header);
        seen |= 1U;
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
        seen |= 2U;
      } else if (key == "shape") {
        header.shape = parse_shape();
        seen |= 4U;
      } else {
        malformed();
      }
      accept(",");
    }
    if (seen != 7) malformed();
    return header;
  }

 private:
  [[noreturn]] void malformed() const { file_.fail("its NPY header is malformed"); }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed();
  }

  std::string_view quoted() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    if (text.size() == rest_.size()) malformed();
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  void parse_type(NpyHeader& header) {
    if (accept("[")) file_.fail("it holds records, not numbers");
    std::string_view code = quoted();
    if (!code.empty() && std::string_view("<>|=").contains(code.front())) {
      header.is_big_endian = code.front() == '>' || (code.front() != '<' && kNativeOrder == '>');
      code.remove_prefix(1);
    }
    for (int number = 0; number <= static_cast<int>(DType::complex128); ++number) {
      header.type = static_cast<DType>(number);
      if (code == code_of(header.type)) return;
    }
    std::string shown(code.substr(0, 16));
    std::replace_if(shown.begin(), shown.end(), [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    file_.fail("its type '" + shown +
               "' is not a bool, an integer, or a real or complex number of up to double precision");
  }

  Dims parse_shape() {
    Dims shape;
    expect("(");
    while (!accept(")")) {
      Index extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) malformed();
      if (shape.size() == kMaxRank) file_.fail("it has more than " + std::to_string(kMaxRank) + " dimensions");
      shape.push_back(extent);
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // from Python 2
      if (accept(")")) break;
      expect(",");
    }
    return shape;
  }

  std::string_view rest_;
  const InputFile& file_;
};

}  // namespace

Volume open_npy(const Source& source) {
  const InputFile& file = *source.file;
  std::array<unsigned char, 12> start{};
  file.read(0, std::min<Index>(file.size(), start.size()), start.data());
  const std::string_view magic(reinterpret_cast<const char*>(start.data()),
                               std::min<Index>(file.size(), kMagic.size()));
  if (!kMagic.starts_with(magic)) file.fail("it is not an NPY file");
  if (file.size() < static_cast<Index>(start.size())) file.fail("the file is cut short");
  const int version = start[6];
  if (version < 1 || version > 3) file.fail("NPY format version " + std::to_string(version) + " is unknown");

  const Index text_offset = version == 1 ? 10 : 12;
  Index length = 0;
  for (Index byte = text_offset - 1; byte >= 8; --byte) length = length * 256 + start[byte];
  if (text_offset + length > file.size()) file.fail("the file is cut short within its header");
  if (length > kLongestHeader) file.fail("its NPY header is longer than " + std::to_string(kLongestHeader) + " bytes");
  std::string text(length, ' ');
  file.read(text_offset, length, text.data());
  const NpyHeader header = HeaderParser(text, file).parse();
  return contiguous_volume(source, header, text_offset + length, header.is_big_endian);
}

Volume create_npy(const Target& target, const ArrayInfo& info) {
  std::string text = std::string("{'descr': '") + (size_of(info.type) == 1 ? '|' : kNativeOrder) + code_of(info.type) +
                     "', 'fortran_order': " + (info.fortran_order ? "True" : "False") + ", 'shape': (" +
                     to_string(info.shape, ", ") + (info.shape.size() == 1 ? ",), }" : "), }");
  constexpr Index kPrefix = 10;
  text.resize(round_up(kPrefix + static_cast<Index>(text.size()) + 1, 64) - kPrefix, ' ');
  text.back() = '\n';
  return volume_after(target, info,
                      std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
                          static_cast<char>(text.size() / 256) + text);
}

}  // namespace weft::io
