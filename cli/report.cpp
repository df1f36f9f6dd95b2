#include "report.hpp"

#include <cmath>
#include <format>
#include <iostream>

namespace weft::cli {

std::string number_text(double value) {
  if (value != 0 && std::abs(value) < 1e-3) return std::format("{:.1e}", value);
  return std::format("{:.{}f}", value, value >= 100 || value == 0 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 3);
}

std::string bytes_text(double bytes) {
  if (bytes < 1024) return std::to_string(std::llround(bytes)) + " B";
  const char* prefix = "KMGTPE";
  while ((bytes /= 1024) >= 1024) ++prefix;
  return number_text(bytes) + " " + *prefix + "iB";
}

std::string seconds_text(double seconds) {
  if (seconds >= 1 || seconds == 0) return number_text(seconds) + " s";
  return seconds >= 1e-3 ? number_text(seconds * 1e3) + " ms" : number_text(seconds * 1e6) + " us";
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column)
      line += row[column] + std::string(widths[column] + 2 - row[column].size(), ' ');
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

void print_stats(const Stats& stats) {
  const auto size = [](Index bytes) { return bytes_text(static_cast<double>(bytes)); };
  std::vector<std::vector<std::string>> rows{{"device", "tasks", "busy", "received", "sent", "memory"}};
  for (const DeviceStats& device : stats.devices) {
    rows.push_back({device.name, std::to_string(device.tasks), seconds_text(device.busy_seconds), size(device.bytes_in),
                    size(device.bytes_out), size(device.memory)});
  }
  print_table(rows);
  std::cout << (stats.predicted ? "predicted time: " : "time: ") << seconds_text(stats.seconds) << '\n';
}

}  // namespace weft::cli
