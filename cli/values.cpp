#include "values.hpp"

#include <charconv>
#include <cmath>
#include <sstream>

#include "commands.hpp"

namespace weft::cli {

std::vector<Index> parse_integers(const std::string& text, char separator, const std::string& what) {
  std::vector<Index> values;
  std::istringstream stream(text + separator);
  Index value = 0;
  char next = 0;
  while (stream.peek() != EOF && stream >> value >> next && next == separator) values.push_back(value);
  if (stream.fail() || next != separator)
    reject(what + " must be whole numbers joined by '" + separator + "', not '" + text + "'");
  return values;
}

Dims parse_dims(const std::string& text, char separator, const std::string& what) {
  const std::vector<Index> values = parse_integers(text, separator, what);
  if (values.size() > kMaxRank) reject(what + " has more than " + std::to_string(kMaxRank) + " numbers");
  return {values.begin(), values.end()};
}

DType parse_type(const std::string& text) {
  if (const std::optional<DType> type = type_named(text)) return *type;
  std::string known;
  for (const DType type : kAllTypes) known += std::string(" ") + name_of(type);
  reject("'" + text + "' is not one of the types" + known);
}

std::optional<std::vector<int>> parse_gpus(const std::string& text) {
  if (text == "all") return std::nullopt;
  std::vector<int> gpus;
  if (text == "none") return gpus;
  for (const Index gpu : parse_integers(text, ',', "--gpus, unless it is all or none,")) {
    gpus.push_back(static_cast<int>(std::clamp<Index>(gpu, INT32_MIN, INT32_MAX)));
  }
  return gpus;
}

Index parse_size(const std::string& text) {
  double value = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  std::string unit;
  for (; end != text.data() + text.size(); ++end) {
    if (*end != ' ') unit += static_cast<char>(std::toupper(static_cast<unsigned char>(*end)));
  }
  if (const std::size_t power = unit.empty() ? std::string::npos : std::string("KMGT").find(unit.front());
      power != std::string::npos) {
    value = std::ldexp(value, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.ends_with("IB") ? 2 : 1);
  }
  if ((!unit.empty() && unit != "B") || std::isnan(value) || value < 1 || value >= 0x1p62)
    reject("'" + text + "' is not a size such as 512M or 8G");
  return static_cast<Index>(value);
}

}  // namespace weft::cli
