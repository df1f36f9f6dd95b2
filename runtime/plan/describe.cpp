#include "plan/describe.hpp"

#include <set>

namespace weft::plan {
namespace {

const char* verb_of(const Stage& stage) {
  if (stage.user() != nullptr) return "codelet";
  if (stage.reduction() != nullptr) return "reduce";
  if (stage.axis == kNoAxis) return "pointwise";
  if (stage.filters_loads) return "filter and inverse";
  switch (stage.transform) {
    case Transform::none: return "move";
    case Transform::forward: return "forward";
    case Transform::inverse: return "inverse";
    case Transform::convolve: return "filter";
    case Transform::real_forward: return "real forward";
    default: return "real inverse";
  }
}

std::string traffic(const std::vector<Message>& messages) {
  Index bytes = 0;
  std::set<int> peers;
  for (const Message& message : messages) {
    bytes += bytes_of(message.data.box.extent, message.data.at.type);
    peers.insert(message.peer);
  }
  return std::to_string(bytes) + " bytes, " + std::to_string(peers.size()) + (peers.size() == 1 ? " rank" : " ranks");
}

}  // namespace

std::string describe(const Candidate& candidate, const Machine& machine) {
  std::string text = candidate.recipe.summary + "\n";
  int number = 0;
  for (const Schedule& schedule : candidate.schedules) {
    for (const ScheduledPass& pass : schedule.passes) {
      text += "pass " + std::to_string(++number) +
              (schedule.looped ? ", " + std::to_string(candidate.recipe.rounds.count()) + " times:" : ":");
      for (const Stage& stage : pass.placed.pass.stages) {
        text += std::string(text.back() == ':' ? " " : ", ") + verb_of(stage);
        if (stage.axis != kNoAxis) text += " axis " + std::to_string(stage.axis);
      }
      text += '\n';
      for (const Share& share : pass.shares) {
        Index boxes = 1;
        for (int axis = 0; axis < share.box.size(); ++axis)
          boxes *= ceil_div(share.region.extent[axis], share.box[axis]);
        text += "  " + machine.devices[share.device].name + ": " + std::to_string(boxes) +
                (boxes == 1 ? " box of " : " boxes of ") + to_string(share.box) +
                (share.resident               ? "\n"
                 : schedule.overflow == kHost ? ", from host memory\n"
                                              : ", from the disk\n");
      }
    }
    if (schedule.exchange && !schedule.exchange->is_empty())
      text +=
          "exchange: out " + traffic(schedule.exchange->sends) + "; in " + traffic(schedule.exchange->receives) + "\n";
  }
  return text;
}

}  // namespace weft::plan
