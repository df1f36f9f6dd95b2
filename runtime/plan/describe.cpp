#include "plan/describe.hpp"

namespace weft::plan {
namespace {

const char* verb_of(Transform transform) {
  switch (transform) {
    case Transform::none: return "move";
    case Transform::forward: return "forward";
    case Transform::inverse: return "inverse";
    case Transform::convolve: return "filter";
    case Transform::real_forward: return "real forward";
    default: return "real inverse";
  }
}

}  // namespace

std::string describe(const Candidate& candidate, const Machine& machine) {
  std::string text = candidate.recipe.summary + "\n";
  int number = 0;
  for (const Schedule& schedule : candidate.schedules) {
    for (const ScheduledPass& pass : schedule.passes) {
      text += "pass " + std::to_string(++number) + ":";
      for (const Stage& stage : pass.placed.pass.stages) {
        text += std::string(text.back() == ':' ? " " : ", ") + verb_of(stage.transform) + " axis " +
                std::to_string(stage.axis);
      }
      text += "\n";
      for (const Share& share : pass.shares) {
        Index boxes = 1;
        for (int axis = 0; axis < share.box.size(); ++axis)
          boxes *= ceil_div(share.region.extent[axis], share.box[axis]);
        text += "  " + machine.devices[share.device].name + ": " + std::to_string(boxes) +
                (boxes == 1 ? " box of " : " boxes of ") + to_string(share.box) +
                (share.resident ? "\n" : ", from host memory\n");
      }
    }
  }
  return text;
}

}  // namespace weft::plan
