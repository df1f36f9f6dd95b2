#include "plan/schedule.hpp"

#include <utility>

#include "plan/groupings.hpp"
#include "plan/regions.hpp"
#include "plan/task_cost.hpp"

namespace weft::plan {
namespace {

/// How much of what lies between passes stays on the devices.
enum class Residence { all, what_fits, none };

class Scheduler {
 public:
  Scheduler(const Phase& phase, const Machine& machine, const Team& team, const Ledger& ledger)
      : phase_(phase), machine_(machine), team_(team), order_(phase.in.order()), result_{{}, ledger} {}

  /// What is not resident goes to `overflow`: the host or the disk.
  std::optional<Schedule> run(const Grouping& grouping, Residence residence, int overflow) {
    overflow_ = overflow;
    make_passes(grouping);
    share_passes(residence);
    const Index host_bytes = result_.ledger.used_on(kHost);
    place_arrays();
    if (phase_.in.fragments.front().device == machine_.disk)
      result_.merit.seconds = static_cast<double>(result_.ledger.used_on(kHost) - host_bytes) / kFirstTouchRate;
    if (result_.ledger.used_on(kHost) > machine_.devices[kHost].memory) return std::nullopt;
    for (ScheduledPass& pass : result_.passes) {
      if (!cut(pass)) return std::nullopt;
    }
    result_.overflow = overflow_;
    return std::move(result_);
  }

 private:
  void make_passes(const Grouping& grouping) {
    const Precision precision = phase_.precision.value_or(precision_of(phase_.out.type));
    const auto append = [&](const std::vector<Stage>& stages) {
      const Dims shape = result_.passes.empty() ? phase_.in.shape : result_.passes.back().placed.pass.out_shape;
      result_.passes.push_back({{Pass(stages, precision, shape), {}, {}, {}, order_}, {}});
    };
    for (const std::vector<Stage>& stages : grouping) append(stages);
    if (phase_.aliasing != Aliasing::overlapping) return;
    // The input is untouched until it has all been read, and has passed the check for NaNs.
    if (grouping.size() == 1) append({pointwise_stage(phase_.out.type)});
    result_.passes.back().waits_for_earlier_passes = true;
  }

  /// The bytes of the plan's own arrays that a share reads.
  [[nodiscard]] Index bytes_read(std::size_t index, const Box& region) const {
    const Pass& pass = result_.passes[index].placed.pass;
    Index bytes =
        index == 0 ? 0 : bytes_of(pass.input_box(region).extent, result_.passes[index - 1].placed.pass.out_type());
    const std::vector<Box> boxes = pass.side_boxes(region);
    for (std::size_t use = 0; use < boxes.size(); ++use) {
      const Field& side = phase_.sides[pass.sides[use].side];
      if (side.fragments.empty()) bytes += bytes_of(boxes[use].extent, side.type);
    }
    return bytes;
  }

  void share_passes(Residence residence) {
    std::vector<Index> wanted(machine_.size());
    for (std::size_t index = 0; index < result_.passes.size(); ++index) {
      ScheduledPass& pass = result_.passes[index];
      pass.shares = share_out(pass.placed.pass, order_, team_, index == 0 ? &phase_.in : nullptr,
                              index + 1 == result_.passes.size() ? &phase_.out : nullptr);
      pass.shares = parted_at_seams(std::move(pass.shares), pass.placed.pass);
      if (phase_.overlaps_messages && index + 1 == result_.passes.size())
        pass.shares = in_quarters(pass.shares, pass.placed.pass, order_, machine_);
      for (const Share& share : pass.shares) wanted[share.device] += bytes_read(index, share.region);
    }
    for (std::size_t index = 0; residence != Residence::all && index < result_.passes.size(); ++index) {
      ScheduledPass& pass = result_.passes[index];
      for (const Share& share : std::exchange(pass.shares, {})) {
        // Streaming the rest takes room too.
        const auto room = static_cast<double>(free_on(share.device));
        const double spare = room - std::max(room / 8, std::min(room / 2, 0x1p30));
        const double fraction = share.device == overflow_ || bytes_read(index, share.region) == 0 ? 1
                                : residence == Residence::none ? 0
                                                               : spare / static_cast<double>(wanted[share.device]);
        for (const Share& part : partly_resident(share, pass.placed.pass, order_, fraction))
          pass.shares.push_back(part);
      }
    }
  }

  /// Gives each share's box of an array a home: in one of `reusable` if that holds it on the right device.
  template <class BoxOf>
  Field place(const ScheduledPass& reader, Field field, BoxOf box_of, const std::vector<const Field*>& reusable,
              int (*buffer_of)(int)) {
    const bool stays_put = team_.size() == 1 && (team_.front().device == kHost ||
                                                 phase_.in.fragments.front().device == team_.front().device);
    for (const Share& share : reader.shares) {
      const Box box = box_of(share.region);
      const int device = share.resident ? share.device : overflow_;
      if (field.find(box, device) != nullptr) continue;
      const auto holder = std::find_if(reusable.begin(), reusable.end(), [&](const Field* other) {
        return other->shape == field.shape && other->type == field.type && other->find(box, device) != nullptr;
      });
      // Copies need places of their own, or two writers would meet.
      const auto meets = [&](const Fragment& other) { return other.device == device && intersect(other.box, box); };
      if (holder != reusable.end() && std::ranges::none_of(field.fragments, meets)) {
        field.fragments.push_back((*holder)->find(box, device)->part(box));
        field.pinned = field.pinned && (device != kHost || (*holder)->pinned);
      } else {
        const Dims strides = stays_put && device != machine_.disk ? padded_strides(box.extent, order_, field.type)
                                                                  : packed_strides(box.extent, order_);
        field.fragments.push_back(result_.ledger.allocate(buffer_of(device), box, strides, field.type));
      }
    }
    return field;
  }

  void place_arrays() {
    std::vector<ScheduledPass>& passes = result_.passes;
    passes.front().placed.in = phase_.in;
    passes.front().placed.may_overwrite_input = phase_.may_overwrite_input;
    passes.back().placed.out = phase_.out;
    for (std::size_t index = 0; index < passes.size(); ++index) {
      PlacedPass& placed = passes[index].placed;
      const Pass& pass = placed.pass;
      for (const SideUse& use : pass.sides) {
        const Field& side = phase_.sides[use.side];
        const auto box_of = [&](const Box& region) { return pass.side_boxes(region)[placed.sides.size()]; };
        placed.sides.push_back(side.fragments.empty() ? place(passes[index], side, box_of, {}, kept_buffer) : side);
      }
      if (index == 0) continue;
      PlacedPass& before = passes[index - 1].placed;
      std::vector<const Field*> reusable;
      if (phase_.aliasing != Aliasing::overlapping && !reads_output() && keeps_lines(index, passes.size()))
        reusable.push_back(&phase_.out);
      if ((index > 1 || phase_.may_overwrite_input) && keeps_lines(index - 1, index)) reusable.push_back(&before.in);
      const auto box_of = [&](const Box& region) { return held_box(pass, region); };
      placed.in = place(passes[index], {pass.in_shape, before.pass.out_type(), {}}, box_of, reusable, arena_buffer);
      placed.may_overwrite_input = pass.keeps_lines() || (pass.stages.back().transform == Transform::real_inverse &&
                                                          !pass.has_halo() && pass.sides.empty());
      before.out = placed.in;
    }
  }

  /// A windowed axis is held whole, since neighbouring shares would otherwise need parts that overlap.
  static Box held_box(const Pass& pass, const Box& region) {
    Box box = pass.input_box(region);
    for (const Stage& stage : pass.stages) {
      if (stage.transform == Transform::none) continue;
      box.start[stage.axis] = 0;
      box.extent[stage.axis] = pass.in_shape[stage.axis];
    }
    return box;
  }

  /// Whether passes [first, end) can work in place.
  [[nodiscard]] bool keeps_lines(std::size_t first, std::size_t end) const {
    return std::ranges::all_of(std::span(result_.passes).subspan(first, end - first),
                               [](const ScheduledPass& pass) { return pass.placed.pass.keeps_lines(); });
  }

  [[nodiscard]] bool reads_output() const {
    return std::ranges::any_of(phase_.stages, [](const Stage& stage) {
      return std::ranges::count(stage.sides, SideUse::Access::read_output, &SideUse::access) > 0;
    });
  }

  [[nodiscard]] Index free_on(int device) const {
    return machine_.devices[device].memory - result_.ledger.used_on(device);
  }

  bool cut(ScheduledPass& pass) {
    std::vector<double> busy(machine_.size());
    // The devices take turns at one disk.
    double disk_seconds = 0;
    for (Share& share : pass.shares) {
      const auto chosen = choose_cut(pass.placed, machine_, share.device, share.region, free_on(share.device));
      if (!chosen) return false;
      share.box = chosen->box;
      busy[share.device] += chosen->seconds;
      // Each cut counts the waking of the cores, which a run pays once.
      if (share.device == kHost && share.box != share.region.extent && std::exchange(are_cores_awake_, true))
        busy[kHost] -= kWakeSeconds;
      disk_seconds += chosen->disk_seconds;
    }
    result_.merit.add({machine_.size() - static_cast<int>(std::count(busy.begin(), busy.end(), 0.0)),
                       std::max(std::ranges::max(busy), disk_seconds)});
    return true;
  }

  const Phase& phase_;
  const Machine& machine_;
  const Team& team_;
  Dims order_;
  int overflow_ = kHost;
  bool are_cores_awake_ = false;
  Schedule result_;
};

}  // namespace

std::optional<Schedule> schedule(const Phase& phase, const Machine& machine, const Team& team, const Ledger& ledger) {
  std::optional<Schedule> best;
  const bool has_own_memory = team.size() > 1 || team.front().device != kHost;
  for (const Grouping& grouping : groupings(phase.stages)) {
    const auto attempt = [&](Residence residence, int overflow) {
      auto candidate = Scheduler(phase, machine, team, ledger).run(grouping, residence, overflow);
      const Index host_bytes = candidate ? candidate->ledger.used_on(kHost) : -1;
      if (candidate && (!best || candidate->merit.beats(best->merit, 0.02))) best = std::move(candidate);
      return host_bytes;
    };
    Index host_bytes = attempt(Residence::all, kHost);
    if (host_bytes < 0 && has_own_memory) {
      host_bytes = attempt(Residence::what_fits, kHost);
      // Where little fits, its room may be better spent on larger boxes.
      const Index without_residents = attempt(Residence::none, kHost);
      if (host_bytes < 0) host_bytes = without_residents;
    }
    // Arrays that only just fit would leave no room for boxes of a useful size.
    if (machine.may_spill() && (host_bytes < 0 || host_bytes > machine.devices[kHost].memory / 2) &&
        attempt(Residence::what_fits, machine.disk) < 0)
      attempt(Residence::none, machine.disk);
    // More passes cannot better a job this short.
    if (best && team.size() == 1 && best->merit.seconds < 50e-6) break;
  }
  return best;
}

}  // namespace weft::plan
