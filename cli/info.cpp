#include <iostream>

#include "commands.hpp"
#include "report.hpp"

namespace weft::cli {

void print_info(const RuntimeOptions& options) {
  const SystemInfo info = Runtime(options).info();
  std::cout << info.versions << "\npackages: " << info.packages << ", NUMA nodes: " << info.numa_nodes
            << ", usable cores: " << info.cores << ", staging threads for each GPU: " << info.staging_threads << "\n\n";
  const auto rate = [](double bytes) { return bytes > 0 ? number_text(bytes / 1e9) + " GB/s" : "-"; };
  std::vector<std::vector<std::string>> rows{
      {"device", "model", "workers", "NUMA node", "memory", "free", "upload", "download"}};
  for (const DeviceInfo& device : info.devices) {
    rows.push_back({device.name, device.model, std::to_string(device.workers), std::to_string(device.numa_node),
                    bytes_text(static_cast<double>(device.memory)), bytes_text(static_cast<double>(device.available)),
                    rate(device.upload_rate), rate(device.download_rate)});
  }
  print_table(rows);
}

}  // namespace weft::cli
