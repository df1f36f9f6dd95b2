#include <map>
#include <nlohmann/json.hpp>

#include "report.hpp"

namespace weft::cli {

std::string trace_json(const Stats& stats) {
  nlohmann::json events = nlohmann::json::array();
  std::map<std::string, std::size_t> tracks;
  for (const Event& event : stats.events) {
    const auto [track, added] = tracks.try_emplace(event.track, tracks.size() + 1);
    if (added) {
      events.push_back({{"ph", "M"},
                        {"name", "thread_name"},
                        {"pid", 1},
                        {"tid", track->second},
                        {"args", {{"name", event.track}}}});
    }
    events.push_back({{"ph", "X"},
                      {"name", event.name},
                      {"pid", 1},
                      {"tid", track->second},
                      {"ts", event.begin * 1e6},
                      {"dur", (event.end - event.begin) * 1e6},
                      {"args", {{"bytes", event.bytes}}}});
  }
  return nlohmann::json{{"traceEvents", events}, {"otherData", {{"predicted", stats.predicted}}}}.dump() + "\n";
}

}  // namespace weft::cli
