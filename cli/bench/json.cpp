// What weft bench reads and writes as JSON.
#include <cmath>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/bench.hpp"

namespace weft::cli::bench {

MachineModel read_machine(const std::string& path) {
  std::ifstream file(path);
  try {
    if (!file) throw std::system_error(errno, std::generic_category());
    const nlohmann::json text = nlohmann::json::parse(file);
    const auto number = [&](const char* key, double most) {
      const nlohmann::json& value = text.at(key);
      if (!value.is_number() || value < 0 || value > most) {
        throw std::range_error(std::string(key) + " must be a number from 0 to " + std::to_string(std::llround(most)));
      }
      return value.get<double>();
    };
    if (number("gpus", 64) < 1 || std::fmod(number("gpus", 64), 1) != 0)
      throw std::range_error("gpus must be a whole number from 1 on");
    return {static_cast<int>(number("gpus", 64)),    static_cast<Index>(number("memory_gib", 1e6) * 0x1p30),
            number("memory_gb_per_s", 1e6) * 1e9,    number("single_tflops", 1e6) * 1e12,
            number("double_tflops", 1e6) * 1e12,     static_cast<Index>(number("shared_memory_kib", 1e6) * 0x1p10),
            number("host_link_gb_per_s", 1e6) * 1e9, number("peer_link_gb_per_s", 1e6) * 1e9};
  } catch (const std::exception& error) {
    throw Error(ErrorCode::bad_file, "cannot read " + path + ": " + error.what());
  }
}

void print_json(const std::vector<Row>& rows) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const Row& row : rows) {
    nlohmann::ordered_json& entry = list.emplace_back();
    for (const auto& column : row) std::visit([&](const auto& value) { entry[column.first] = value; }, column.second);
  }
  std::cout << list.dump(1) << '\n';
}

}  // namespace weft::cli::bench
