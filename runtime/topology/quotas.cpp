#include "topology/quotas.hpp"

#include <filesystem>
#include <fstream>
#include <limits>
#include <vector>

#include "spec/box.hpp"

namespace weft::topology {
namespace {

namespace fs = std::filesystem;
constexpr Index kNoLimit = std::numeric_limits<Index>::max();

/// In a file of words; the first if `key` is empty, and -1 if there is none.
Index number_after(const fs::path& path, const std::string& key = "") {
  std::ifstream table(path);
  for (std::string word; word != key && table >> word;) {
  }
  Index number = 0;
  return table >> number ? number : -1;
}

/// The folders of the process's groups and of all above them, in either version. A container sees its own as the root.
std::vector<fs::path> group_folders() {
  std::vector<fs::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    fs::path folder = "/sys/fs/cgroup/" + controllers;
    for (const fs::path& name : fs::path(group)) folders.push_back(folder /= name.relative_path());
  }
  return folders;
}

/// A group's cache of files gives way, so only its anonymous memory counts against it.
struct MemoryLimit {
  Index bytes;
  fs::path table;
  std::string key;
};

std::vector<MemoryLimit> memory_limits() {
  std::vector<MemoryLimit> limits;
  for (const fs::path& folder : group_folders()) {
    for (const auto& [name, key] : {std::pair{"memory.max", "anon"}, {"memory.limit_in_bytes", "total_rss"}}) {
      if (const Index bytes = number_after(folder / name); bytes > 0 && bytes < Index{1} << 60)
        limits.push_back({bytes, folder / "memory.stat", key});
    }
  }
  return limits;
}

}  // namespace

Index free_host_memory() {
  static const std::vector<MemoryLimit> kLimits = memory_limits();
  const Index kibibytes = number_after("/proc/meminfo", "MemAvailable:");
  Index free = kibibytes < 0 ? kNoLimit : kibibytes << 10;
  for (const auto& [bytes, table, key] : kLimits) free = std::min(free, bytes - number_after(table, key));
  return free;
}

Index core_quota() {
  Index cores = kNoLimit;
  for (const fs::path& folder : group_folders()) {
    Index quota = number_after(folder / "cpu.cfs_quota_us");
    Index period = number_after(folder / "cpu.cfs_period_us");
    std::ifstream(folder / "cpu.max") >> quota >> period;
    if (quota > 0 && period > 0) cores = std::min(cores, ceil_div(quota, period));
  }
  return cores;
}

}  // namespace weft::topology
