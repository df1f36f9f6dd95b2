// The values that options take. Each throws `invalid_argument` on text that is not one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/dims.hpp"
#include "weft/types.hpp"

namespace weft::cli {

/// Such as "0,2" or "512x512". `what` names the list in the message.
std::vector<Index> parse_integers(const std::string& text, char separator, const std::string& what);
Dims parse_dims(const std::string& text, char separator, const std::string& what);

/// Such as "uint16".
DType parse_type(const std::string& text);

/// "all", "none" or a list.
std::optional<std::vector<int>> parse_gpus(const std::string& text);

/// Such as "512M", "1.5GiB" or "4096". Units are powers of 1024.
Index parse_size(const std::string& text);

}  // namespace weft::cli
