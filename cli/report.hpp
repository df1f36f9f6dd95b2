// What the commands print.
#pragma once

#include <string>
#include <vector>

#include "weft/plan.hpp"

namespace weft::cli {

/// Three significant digits, with a unit.
std::string bytes_text(double bytes);
std::string seconds_text(double seconds);
std::string number_text(double value);

/// The first row is the heading.
void print_table(const std::vector<std::vector<std::string>>& rows);

void print_stats(const Stats& stats);

/// Chrome's trace format, which Perfetto opens.
std::string trace_json(const Stats& stats);

}  // namespace weft::cli
