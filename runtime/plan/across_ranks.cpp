#include "plan/across_ranks.hpp"

#include "plan/local_chain.hpp"

namespace weft::plan {
namespace {

std::optional<Fragment> own_part(const Field& field) {
  const auto own = std::ranges::find(field.fragments, kOwnRank, &Fragment::rank);
  return own == field.fragments.end() ? std::nullopt : std::optional(*own);
}

DType result_type(const ChainLink& last, Precision precision) {
  if (const auto* stage = std::get_if<Stage>(&last)) return stage->output_type(precision);
  return std::get<Convolving>(last).real ? real_type(precision) : complex_type(precision);
}

/// Whether a device with its own memory works alone, or beside slower cores.
bool is_mostly_one_device(const Team& team) {
  if (team.front().device == kHost) return false;
  return team.size() == 1 || (team[1].device == kHost && team[1].weight < team[0].weight);
}

/// Where a rank keeps a segment's input and output. It has neither if it has no region.
struct Ends {
  std::optional<Fragment> in;
  std::optional<Fragment> out;
};

class RankPlanner {
 public:
  /// What lies between the segments is kept on `home`.
  RankPlanner(const ChainProblem& problem, const Machine& machine, const std::vector<Segment>& segments, int home)
      : problem_(problem),
        machine_(machine),
        segments_(segments),
        home_(home),
        order_(problem.in.order()),
        ledger_(machine) {
    types_.push_back(problem.in.type);
    for (const Segment& segment : segments) {
      types_.push_back(result_type(segment.links.back(), problem.precision));
      if (!segment.regions[machine.rank]) continue;
      slot_bytes_ = std::max({slot_bytes_, bytes_of(segment.needs[machine.rank]->extent, types_.end()[-2]),
                              bytes_of(segment.regions[machine.rank]->extent, types_.back())});
    }
    place_arrays();
    make_exchanges();
  }

  std::optional<Candidate> plan(const std::function<std::optional<Candidate>(const Problem&)>& plan_here) {
    Candidate all{{{}, ledger_, "rank " + std::to_string(machine_.rank) + " of " + std::to_string(machine_.ranks)},
                  {{kHost}}};
    for (std::size_t index = 0; index < exchanges_.size(); ++index) {
      Exchange& exchange = exchanges_[index];
      if (index > 0 && ends_[index - 1].in) {
        const std::optional<Candidate> part = plan_here(local_problem(index - 1, all.recipe.ledger));
        if (!part) return std::nullopt;
        // A split line is written in other coordinates.
        const Box& region = ends_[index - 1].out->box;
        if (part->recipe.parts.back().phase.out.shape == region.extent) exchange.written = region;
        all.schedules.back().exchange->is_overlapped = starts_early(index - 1, *part);
        all.recipe.ledger = part->schedules.back().ledger.with_arenas_of(part->recipe.ledger);
        all.recipe.summary += "; " + part->recipe.summary;
        all.team = part->team;
        all.schedules.append_range(part->schedules);
        all.setup.append_range(part->setup);
      } else {
        all.schedules.push_back({{}, all.recipe.ledger});
      }
      all.schedules.back().exchange = exchange;
    }
    return all;
  }

 private:
  /// A packed array in the first slot that none of `live` lies in. Three slots serve any number of segments.
  Fragment temporary(const Box& box, DType type, std::initializer_list<std::optional<Fragment>> live) {
    const auto is_free = [&](const Fragment& slot) {
      return std::ranges::none_of(live, [&](const std::optional<Fragment>& array) {
        return array && array->at.buffer == slot.at.buffer && array->at.offset >= slot.at.offset &&
               array->at.offset < slot.at.offset + slot_bytes_;
      });
    };
    const auto free = std::ranges::find_if(slots_, is_free);
    const Fragment slot =
        free != slots_.end()
            ? *free
            : slots_.emplace_back(ledger_.allocate(arena_buffer(home_), whole({slot_bytes_}), {1}, DType::uint8));
    return {box, home_, {slot.at.buffer, slot.at.offset, type}, packed_strides(box.extent, order_)};
  }

  /// Whether the output may be written only once all the work is done, because that work may still read there.
  [[nodiscard]] bool guards_output() const {
    if (problem_.aliasing == Aliasing::none) return false;
    if (std::ranges::any_of(problem_.sides, [](const ChainSide& side) { return !side.is_constant; })) return true;
    if (segments_.size() > 1) return false;
    const Segment& only = segments_.front();
    return problem_.aliasing != Aliasing::same_lines || only.needs != layout_of(problem_.in, machine_) ||
           only.regions != layout_of(problem_.out, machine_);
  }

  void place_arrays() {
    const std::optional<Fragment> output = own_part(problem_.out);
    Ends before{std::nullopt, own_part(problem_.in)};
    for (std::size_t index = 0; index < segments_.size(); ++index) {
      const Segment& segment = segments_[index];
      const std::optional<Box>& need = segment.needs[machine_.rank];
      const std::optional<Box>& region = segment.regions[machine_.rank];
      Ends& ends = ends_.emplace_back();
      if (region) {
        const bool in_place = *need == *region && types_[index] == types_[index + 1] && works_in_place(segment);
        const bool in_output =
            index + 1 == segments_.size() && output && contains(output->box, *region) && !guards_output();
        if (before.out && contains(before.out->box, *need)) {
          ends.in = before.out->part(*need);
        } else if (in_output && in_place && problem_.aliasing == Aliasing::none &&
                   (output->device != kHost || home_ == kHost)) {
          ends.in = output->part(*need);
        } else {
          ends.in = temporary(*need, types_[index], {before.in, before.out});
        }
        ends.out = in_output ? output->part(*region)
                   : in_place && ends.in->at.buffer == arena_buffer(home_)
                       ? *ends.in
                       : temporary(*region, types_[index + 1], {ends.in});
      }
      before = ends;
    }
  }

  [[nodiscard]] Dims pace_of(std::size_t segment) const {
    Dims pace;
    for (const Index axis : order_) {
      if (segments_[segment].pass.granule(static_cast<int>(axis)) > 0) pace.push_back(axis);
    }
    return pace;
  }

  /// Whether the segment takes an input that comes to a device in waves straight to the job's output on the host.
  [[nodiscard]] bool downloads_waves(std::size_t segment) const {
    return exchanges_[segment].waves.size() > 1 && exchanges_[segment + 1].is_empty() &&
           ends_[segment].in->device != kHost && ends_[segment].out->device == kHost;
  }

  /// Only one pass is known to read each box of its input once, and in the exchange's coordinates.
  [[nodiscard]] bool starts_early(std::size_t segment, const Candidate& part) const {
    const std::vector<ScheduledPass>& passes = part.schedules.front().passes;
    return downloads_waves(segment) && part.schedules.size() == 1 && passes.size() == 1 &&
           passes.front().placed.in.shape == ends_[segment].in->box.extent;
  }

  void make_exchanges() {
    Exchanger exchanger(machine_, order_);
    const Ledger arrays = ledger_;
    const Layout first = layout_of(problem_.in, machine_);
    const Layout last = layout_of(problem_.out, machine_);
    for (std::size_t index = 0; index <= segments_.size(); ++index) {
      const bool is_first = index == 0;
      const bool is_last = index == segments_.size();
      const Holding from = is_first ? Holding{first, own_part(problem_.in), order_}
                                    : Holding{segments_[index - 1].regions, ends_[index - 1].out, pace_of(index - 1)};
      Holding to =
          is_last ? Holding{last, own_part(problem_.out), {}} : Holding{segments_[index].needs, ends_[index].in, {}};
      // Waves that cut rows would make short runs of every message.
      for (const Index axis : index + 1 == segments_.size() ? pace_of(index) : Dims{}) {
        if (axis != order_.back()) to.pace.push_back(axis);
      }
      Ledger buffers = arrays;
      Exchange& exchange = exchanges_.emplace_back(exchanger.between(
          is_last ? problem_.out.shape : segments_[index].pass.in_shape, types_[index], from, to, buffers));
      exchange.waits = is_last && guards_output();
      ledger_.grow_to(buffers);
    }
  }

  [[nodiscard]] ChainProblem local_problem(std::size_t index, const Ledger& ledger) const {
    const auto& [in, out] = ends_[index];
    ChainProblem local = local_chain(problem_, segments_[index], *in, *out);
    const auto is_plans = [&](const Fragment& array) { return array.at.buffer < unit_buffer(machine_); };
    local.in.pinned = is_plans(*in) || (index == 0 ? problem_.in : problem_.out).pinned;
    local.out.pinned = is_plans(*out) || problem_.out.pinned;
    local.aliasing = in->at == out->at                 ? Aliasing::same_lines
                     : is_plans(*in) || is_plans(*out) ? Aliasing::none
                                                       : problem_.aliasing;
    local.ledger = ledger;
    local.overlaps_messages = !exchanges_[index + 1].sends.empty() || downloads_waves(index);
    return local;
  }

  const ChainProblem& problem_;
  const Machine& machine_;
  const std::vector<Segment>& segments_;
  int home_;
  Dims order_;
  Ledger ledger_;
  std::vector<DType> types_;  ///< before each segment, and after the last
  Index slot_bytes_ = 0;
  std::vector<Fragment> slots_;
  std::vector<Ends> ends_;
  std::vector<Exchange> exchanges_;  ///< likewise
};

}  // namespace

std::optional<Candidate> across_ranks(const ChainProblem& problem, const Machine& machine,
                                      const std::function<std::optional<Candidate>(const Problem&)>& plan_here) {
  const std::vector<Segment> segments = segments_of(problem, machine);
  Machine staging = machine;
  staging.sends_from_gpus = false;
  const auto with_home = [&](int home) {
    std::optional<Candidate> candidate = RankPlanner(problem, machine, segments, home).plan(plan_here);
    // Messages that leave from a GPU are packed there, for which its budget may have no room.
    if (candidate || !machine.sends_from_gpus) return candidate;
    return RankPlanner(problem, staging, segments, home).plan(plan_here);
  };
  for (const Field* field : {&problem.in, &problem.out}) {
    const std::optional<Fragment> own = own_part(*field);
    if (!own || own->device == kHost) continue;
    const std::optional<Candidate> resident = with_home(own->device);
    return resident ? resident : with_home(kHost);
  }
  std::optional<Candidate> on_host = with_home(kHost);
  if (!on_host || segments.size() == 1 || !is_mostly_one_device(on_host->team)) return on_host;
  // Then only the messages need cross its bus between the segments, which saves more than the cores could take off it.
  const std::optional<Candidate> resident = with_home(on_host->team.front().device);
  return resident ? resident : on_host;
}

}  // namespace weft::plan
