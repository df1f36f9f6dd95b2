#include "plan/schedule.hpp"

#include <utility>

#include "plan/regions.hpp"

namespace weft::plan {
namespace {

/// The stages of each pass.
using Grouping = std::vector<std::vector<Stage>>;

/// How much of what lies between passes stays on the devices.
enum class Residence { all, what_fits, none };

Grouping group(const std::vector<Stage>& stages, const std::vector<std::ptrdiff_t>& sizes) {
  Grouping grouping;
  auto next = stages.begin();
  for (const std::ptrdiff_t size : sizes) {
    grouping.emplace_back(next, next + size);
    next += size;
  }
  return grouping;
}

bool is_tiled(const Stage& stage) {
  return stage.window &&
         frames_for(*stage.window, stage.frame_samples(), !stage.folded(), 0, stage.window->outputs).tiles > 1;
}

/// The stages of a plain complex transform may run in any order. The scale can stay with whichever has it.
bool commutes(const Stage& stage) {
  return (stage.transform == Transform::forward || stage.transform == Transform::inverse) && !stage.window &&
         !stage.fold && stage.twiddle.exponent == Twiddle::Exponent::none && stage.conjugate_loads_from == kNever &&
         stage.conjugate_stores_from == kNever;
}

std::vector<Grouping> groupings(const Phase& phase) {
  const std::vector<Stage>& stages = phase.stages;
  const auto count = static_cast<std::ptrdiff_t>(stages.size());
  std::vector<Grouping> all{{stages}};
  if (count == 1) return all;
  if (!phase.filter_shape.empty()) {
    // The outer `depth` axes are transformed in passes of their own, which leaves no way to tile them.
    for (std::ptrdiff_t depth = 1; 2 * depth < count && !is_tiled(stages[depth - 1]); ++depth) {
      all.push_back(group(stages, {depth, count - 2 * depth, depth}));
    }
    if (count == 5 && all.size() == 3) all.push_back(group(stages, {1, 1, 1, 1, 1}));
    return all;
  }
  const bool backwards = stages.back().transform == Transform::real_inverse;
  const bool reorders = std::none_of(stages.begin(), stages.end(), [](const Stage& stage) {
    return stage.twiddle.exponent != Twiddle::Exponent::none;
  });
  for (std::ptrdiff_t alone = count - 1; alone >= 0; --alone) {
    if (reorders ? !commutes(stages[alone]) : alone != count - 1) continue;
    std::vector<Stage> order = stages;
    order.erase(order.begin() + alone);
    const bool goes_first = backwards && reorders;
    order.insert(goes_first ? order.begin() : order.end(), stages[alone]);
    all.push_back(goes_first ? group(order, {1, count - 1}) : group(order, {count - 1, 1}));
  }
  if (count > 2) all.push_back(group(stages, std::vector<std::ptrdiff_t>(count, 1)));
  return all;
}

class Scheduler {
 public:
  Scheduler(const Phase& phase, const Machine& machine, const Team& team, const Ledger& ledger)
      : phase_(phase), machine_(machine), team_(team), order_(phase.in.order()), result_{{}, ledger} {}

  std::optional<Schedule> run(const Grouping& grouping, Residence residence) {
    make_passes(grouping);
    share_passes(residence);
    place_arrays();
    if (result_.ledger.used_on(kHost) > machine_.devices[kHost].memory) return std::nullopt;
    for (ScheduledPass& pass : result_.passes) {
      if (!cut(pass)) return std::nullopt;
    }
    return std::move(result_);
  }

 private:
  void make_passes(const Grouping& grouping) {
    const Precision precision = precision_of(phase_.out.type);
    const auto append = [&](const std::vector<Stage>& stages) {
      const Dims shape = result_.passes.empty() ? phase_.in.shape : result_.passes.back().placed.pass.out_shape;
      result_.passes.push_back({{Pass(stages, precision, shape, phase_.filter_shape), {}, {}, {}, false}, {}});
    };
    for (const std::vector<Stage>& stages : grouping) append(stages);
    if (phase_.aliasing != Aliasing::overlapping) return;
    // The input is untouched until it has all been read, and has passed the check for NaNs.
    if (grouping.size() == 1) {
      const Index extent = phase_.out.shape[order_.back()];
      append({moving_stage(static_cast<int>(order_.back()), {extent, 1, 0, extent}, phase_.out.type)});
    }
    result_.passes.back().waits_for_earlier_passes = true;
  }

  /// The bytes of the plan's own arrays that a share reads.
  [[nodiscard]] Index bytes_read(std::size_t index, const Box& region) const {
    const Pass& pass = result_.passes[index].placed.pass;
    const DType complex = complex_type(pass.precision);
    return (index > 0 ? bytes_of(pass.input_box(region).extent, complex) : 0) +
           (pass.filter_shape.empty() ? 0 : bytes_of(pass.filter_box(region).extent, complex));
  }

  void share_passes(Residence residence) {
    std::vector<Index> wanted(machine_.size());
    for (std::size_t index = 0; index < result_.passes.size(); ++index) {
      ScheduledPass& pass = result_.passes[index];
      pass.shares = share_out(pass.placed.pass, order_, team_, index == 0 ? &phase_.in : nullptr,
                              index + 1 == result_.passes.size() ? &phase_.out : nullptr);
      for (const Share& share : pass.shares) wanted[share.device] += bytes_read(index, share.region);
    }
    for (std::size_t index = 0; residence != Residence::all && index < result_.passes.size(); ++index) {
      ScheduledPass& pass = result_.passes[index];
      for (const Share& share : std::exchange(pass.shares, {})) {
        // Streaming the rest takes room too.
        const auto room = static_cast<double>(free_on(share.device));
        const double spare = room - std::max(room / 8, std::min(room / 2, 0x1p30));
        const double fraction = share.device == kHost || bytes_read(index, share.region) == 0 ? 1
                                : residence == Residence::none                                ? 0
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
    const bool stays_put =
        team_.size() == 1 && (team_.front().device == kHost || phase_.in.fragments.front().device != kHost);
    for (const Share& share : reader.shares) {
      const Box box = box_of(share.region);
      const int device = share.resident ? share.device : kHost;
      if (field.find(box, device) != nullptr) continue;
      const auto holder = std::find_if(reusable.begin(), reusable.end(), [&](const Field* other) {
        return other->shape == field.shape && other->type == field.type && other->find(box, device) != nullptr;
      });
      if (holder != reusable.end()) {
        field.fragments.push_back((*holder)->find(box, device)->part(box));
        field.pinned = field.pinned && (device != kHost || (*holder)->pinned);
      } else {
        const Dims strides =
            stays_put ? padded_strides(box.extent, order_, field.type) : packed_strides(box.extent, order_);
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
      if (!pass.filter_shape.empty()) {
        placed.filter = place(
            passes[index], {pass.filter_shape, complex_type(pass.precision), {}},
            [&](const Box& region) { return pass.filter_box(region); }, {}, kept_buffer);
      }
      if (index == 0) continue;
      PlacedPass& before = passes[index - 1].placed;
      std::vector<const Field*> reusable;
      if (phase_.aliasing != Aliasing::overlapping && keeps_lines(index, passes.size()))
        reusable.push_back(&phase_.out);
      if ((index > 1 || phase_.may_overwrite_input) && keeps_lines(index - 1, index)) reusable.push_back(&before.in);
      const auto box_of = [&](const Box& region) { return held_box(pass, region); };
      placed.in = place(passes[index], {pass.in_shape, before.pass.out_type(), {}}, box_of, reusable, arena_buffer);
      placed.may_overwrite_input =
          keeps_lines(index, index + 1) || pass.stages.back().transform == Transform::real_inverse;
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

  /// Whether passes [first, end) can work in place: each box of theirs writes exactly the box that it reads.
  [[nodiscard]] bool keeps_lines(std::size_t first, std::size_t end) const {
    for (; first < end; ++first) {
      const Pass& pass = result_.passes[first].placed.pass;
      if (pass.in_shape != pass.out_shape || pass.has_halo()) return false;
    }
    return true;
  }

  [[nodiscard]] Index free_on(int device) const {
    return machine_.devices[device].memory - result_.ledger.used_on(device);
  }

  bool cut(ScheduledPass& pass) {
    std::vector<double> busy(machine_.size());
    for (Share& share : pass.shares) {
      const auto chosen = choose_cut(pass.placed, machine_, share.device, share.region, free_on(share.device));
      if (!chosen) return false;
      share.box = chosen->box;
      busy[share.device] += chosen->seconds;
    }
    result_.merit.add({machine_.size() - static_cast<int>(std::count(busy.begin(), busy.end(), 0.0)),
                       *std::max_element(busy.begin(), busy.end())});
    return true;
  }

  const Phase& phase_;
  const Machine& machine_;
  const Team& team_;
  Dims order_;
  Schedule result_;
};

}  // namespace

std::optional<Schedule> schedule(const Phase& phase, const Machine& machine, const Team& team, const Ledger& ledger) {
  std::optional<Schedule> best;
  const bool has_own_memory = team.size() > 1 || team.front().device != kHost;
  for (const Grouping& grouping : groupings(phase)) {
    for (const Residence residence : {Residence::all, Residence::what_fits, Residence::none}) {
      auto candidate = Scheduler(phase, machine, team, ledger).run(grouping, residence);
      const bool fits = candidate.has_value();
      if (fits && (!best || candidate->merit.beats(best->merit, 0.02))) best = std::move(candidate);
      if (fits || !has_own_memory) break;
    }
    // More passes cannot better a job this short.
    if (best && team.size() == 1 && best->merit.seconds < 50e-6) break;
  }
  return best;
}

}  // namespace weft::plan
