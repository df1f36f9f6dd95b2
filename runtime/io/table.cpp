// A small table of numbers, as a spreadsheet, MATLAB or numpy.savetxt writes it.
#include <iconv.h>

#include <charconv>
#include <complex>
#include <cstring>
#include <string_view>
#include <utility>

#include "io/formats.hpp"

namespace weft::io {
namespace {

using Text = std::string_view;
constexpr auto kNowhere = Text::npos;
constexpr Index kLongestFile = Index{256} << 20;
constexpr Text kBlanks = " \t\f\v";

/// As UTF-8 with plain spaces, minus signs and line ends.
std::string read_text(const InputFile& file) {
  if (file.size() > kLongestFile)
    file.fail("a text table may have at most " + std::to_string(kLongestFile) + " bytes; use NPY for a larger array");
  std::string text(file.size(), ' ');
  file.read(0, file.size(), text.data());
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    std::string wide = std::exchange(text, std::string(2 * text.size(), ' '));
    std::array ends{wide.data(), text.data()};
    std::array left{wide.size(), text.size()};
    const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
    if (iconv(converter.get(), ends.data(), left.data(), &ends[1], &left[1]) != 0) file.fail("it is not valid UTF-16");
    text.resize(text.size() - left[1]);
  }
  constexpr std::array<std::pair<Text, Text>, 6> kPlain{
      {{"\xef\xbb\xbf", ""}, {"\xe2\x88\x92", "-"}, {"\xc2\xa0", " "}, {"\r\n", "\n"}, {"\r", "\n"}, {"\x1a", ""}}};
  std::string plain;
  for (Text rest = text; !rest.empty();) {
    const auto* odd = std::ranges::find_if(kPlain, [&](const auto& entry) { return rest.starts_with(entry.first); });
    plain += odd == kPlain.end() ? rest.substr(0, 1) : odd->second;
    rest.remove_prefix(odd == kPlain.end() ? 1 : odd->first.size());
  }
  return plain;
}

Text trimmed(Text text, Text ends = kBlanks) {
  text.remove_prefix(std::min(text.find_first_not_of(ends), text.size()));
  return text.substr(0, text.find_last_not_of(ends) + 1);
}

bool is_digits(Text text) { return !text.empty() && text.find_first_not_of("0123456789") == kNowhere; }

class TableParser {
 public:
  TableParser(Text text, const InputFile& file) : file_(file) {
    for (Index number = 1; !text.empty(); ++number) {
      const Text line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      // A spreadsheet's #N/A and a percentage are values, which are then refused.
      const bool is_comment = trimmed(line).starts_with('%') || trimmed(line).starts_with("sep=") ||
                              (trimmed(line).starts_with('#') && !is_error_value(trimmed(line)));
      const Text data = is_comment ? "" : line.substr(0, line.find(" # "));
      if (!trimmed(data, " \t,;\"").empty()) lines_.push_back({number, data});
    }
    if (lines_.empty()) file.fail("it holds no numbers");
    choose_separators();
  }

  Volume parse() {
    std::vector<std::complex<double>> values;
    Index width = 0;
    for (const Line& line : lines_) {
      const std::vector<Text> fields = split(line);
      if (width == 0) width = std::ssize(fields);
      for (const Text field : fields) values.push_back(number(field, line));
      if (std::ssize(fields) != width)
        fail(line, "has " + std::to_string(fields.size()) + " values, but the first has " + std::to_string(width));
      looks_decimal_ =
          looks_decimal_ && fields.size() == 2 && is_digits(fields[1]) && is_digits(trimmed(fields[0], "-"));
      has_lone_zeros_ = has_lone_zeros_ && trimmed(fields[0], "-") == "0";
      has_leading_zero_ = has_leading_zero_ || (fields.back().size() > 1 && fields.back().front() == '0');
    }
    if (separators_ == "," && looks_decimal_ && ((has_lone_zeros_ && lines_.size() > 1) || has_leading_zero_)) {
      fail(lines_.front(), "is '" + std::string(lines_.front().text.substr(0, 40)) +
                               "', which may be two numbers or one with a decimal comma; use decimal points, or part "
                               "the columns with tabs");
    }
    if (uses_comma_ && uses_point_)
      file_.fail("it has both commas and points within numbers; save it without thousands separators");
    if (!thousands_.empty() && !has_plain_decimal_comma_)
      file_.fail("the comma in '" + std::string(thousands_) +
                 "' may mark decimals or thousands; use decimal points and no thousands separators");
    std::vector<std::byte> bytes(values.size() * (is_complex_ ? 16 : 8));
    for (std::size_t index = 0; index < values.size(); ++index)
      std::memcpy(&bytes[index * (is_complex_ ? 16 : 8)], &values[index], is_complex_ ? 16 : 8);
    return {{.type = is_complex_ ? DType::complex128 : DType::float64,
             .shape = {std::ssize(lines_), width},
             .is_table = true},
            stored_in(std::move(bytes))};
  }

 private:
  struct Line {
    Index number;
    Text text;
  };

  static bool is_error_value(Text text) {
    return std::ranges::any_of(std::array{"#N/A", "#DIV/0", "#NUM!", "#REF!", "#VALUE!", "#NAME?", "#NULL!"},
                               [&](Text name) { return text.starts_with(name); });
  }

  [[noreturn]] void fail(const Line& line, const std::string& fault) const {
    file_.fail("line " + std::to_string(line.number) + " " + fault);
  }

  /// A comma parts values unless something else does.
  void choose_separators() {
    const auto anywhere = [&](auto holds) {
      return std::ranges::any_of(lines_, [&](const Line& line) { return holds(trimmed(line.text)); });
    };
    const auto has = [&](Text part) { return anywhere([&](Text text) { return text.find(part) != kNowhere; }); };
    const bool commas_part = has(", ") || has(",\t") || has(" ,") || has("\t,") || has("\",");
    separators_ = has(";")                                 ? ";"
                  : has("|")                               ? "|"
                  : commas_part                            ? ","
                  : has("\t") && !has("  ") && !has(" \t") ? "\t"
                  : has(" ") || has("\t") || !has(",")     ? kBlanks
                                                           : ",";
  }

  [[nodiscard]] std::vector<Text> split(const Line& line) {
    std::vector<Text> fields;
    bool is_quoted = false;
    const Text text = line.text;
    for (std::size_t start = 0, end = 0; end <= text.size(); ++end) {
      if (end < text.size() && text[end] == '"') is_quoted = !is_quoted;
      if (end < text.size() && (is_quoted || separators_.find(text[end]) == kNowhere)) continue;
      const Text field = trimmed(text.substr(start, end - start), " \t\"'[]");
      if (!field.empty() || separators_ != kBlanks) fields.push_back(field);
      start = end + 1;
    }
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    if (fields.empty()) fail(line, "holds no numbers");
    // A table need not start in a spreadsheet's first column.
    if (&line == lines_.data())
      margin_ = std::ranges::find_if(fields, [](Text field) { return !field.empty(); }) - fields.begin();
    if (std::ssize(fields) > margin_ &&
        std::all_of(fields.begin(), fields.begin() + margin_, [](Text field) { return field.empty(); }))
      fields.erase(fields.begin(), fields.begin() + margin_);
    return fields;
  }

  void note_marks(Text field) {
    uses_point_ = uses_point_ || field.find('.') != kNowhere;
    const std::size_t comma = field.find(',');
    if (comma == kNowhere) return;
    uses_comma_ = true;
    const Text whole = trimmed(field.substr(0, comma), "+-");
    const bool may_be_thousands = is_digits(whole) && whole.size() <= 3 && whole.front() != '0' &&
                                  field.size() == comma + 4 && is_digits(field.substr(comma + 1));
    if (may_be_thousands) thousands_ = field;
    has_plain_decimal_comma_ = has_plain_decimal_comma_ || !may_be_thousands;
  }

  /// Such as "1.5e-3", "1,5", "2D0", "1+2j" or "-3i".
  std::complex<double> number(Text field, const Line& line) {
    if (field.empty()) fail(line, "has an empty cell");
    // NumPy puts a complex number in brackets, but an accountant a negative one.
    if (field.starts_with('(') && field.ends_with("j)")) field = field.substr(1, field.size() - 2);
    note_marks(field);
    std::string digits(field);
    std::ranges::replace(digits, ',', '.');
    std::ranges::replace_if(digits, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    Text rest = digits;
    const auto take = [&] {
      double value = 0;
      if (rest.starts_with('+')) rest.remove_prefix(1);
      const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
      if (error != std::errc())
        fail(line, "has '" + std::string(field.substr(0, 40)) +
                       "', which is not a number; a table holds only numbers, and comments after #");
      rest.remove_prefix(end - rest.data());
      return value;
    };
    const double first = take();
    if (rest.empty()) return first;
    const bool has_both = rest.starts_with('+') || rest.starts_with('-');
    const double second = has_both ? take() : first;
    if (rest != "i" && rest != "j") fail(line, "has '" + std::string(field.substr(0, 40)) + "', which is not a number");
    is_complex_ = true;
    return {has_both ? first : 0, second};
  }

  const InputFile& file_;
  std::vector<Line> lines_;
  Text separators_;
  std::ptrdiff_t margin_ = 0;
  bool is_complex_ = false;
  bool uses_point_ = false;
  bool uses_comma_ = false;
  Text thousands_;  ///< a value that may have a thousands separator
  bool has_plain_decimal_comma_ = false;
  bool looks_decimal_ = true;
  bool has_lone_zeros_ = true;
  bool has_leading_zero_ = false;
};

}  // namespace

Volume open_table(const Source& source) {
  const std::string text = read_text(*source.file);
  if (text.find('\0') != kNowhere) source.file->fail("it is not a text table; if it is raw, state its type");
  return TableParser(text, *source.file).parse();
}

}  // namespace weft::io
