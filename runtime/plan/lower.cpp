#include "plan/lower.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>
#include <utility>

#include "plan/line_maps.hpp"
#include "plan/lower_elementwise.hpp"
#include "spec/gpu_method.hpp"

namespace weft::plan {
namespace {

/// A stage's result within one task.
struct Outcome : StageBoxes {
  const Stage* stage;
  DType type;
  std::span<const Fragment> operands;  ///< its sides
  bool line_local;  ///< each line is written only after it has been read whole, so the stage can work in place
  std::optional<std::pair<LineMap, LineMap>> maps = {};  ///< the stages before and after it, where they have joined it
};

class Lowering {
 public:
  Lowering(const Pass& pass, const TaskOperands& operands, const Device& device, TaskBody& body)
      : pass_(pass), operands_(operands), device_(device), body_(body), order_(operands.order) {
    DType type = operands.in.at.type;
    std::span<const Fragment> sides = operands.sides;
    std::vector<StageBoxes> traced = pass.trace(operands.out.box);
    for (std::size_t index = 0; index < traced.size(); ++index) {
      StageBoxes& boxes = traced[index];
      if (auto maps = line_maps(std::span(pass.stages).subspan(index), std::span(traced).subspan(index), type,
                                pass.precision, device)) {
        outcomes_.push_back({{boxes.in, boxes.in, traced[index + 1].frames, {}},
                             &pass.stages[index + 1],
                             type,
                             {},
                             true,
                             std::move(maps)});
        index += 2;
        continue;
      }
      const Stage& stage = pass.stages[index];
      const DType before = std::exchange(type, stage.output_type(pass.precision));
      Dims lines = boxes.in.extent;
      if (stage.is_sweep()) lines[stage.axis] = boxes.out.extent[stage.axis];
      const bool line_local =
          lines == boxes.out.extent && boxes.frames.tiles == 1 && type == before && !stage.moves_samples();
      outcomes_.push_back({std::move(boxes), &stage, type, sides.first(stage.sides.size()), line_local});
      sides = sides.subspan(stage.sides.size());
    }
  }

  void run() {
    Fragment current = operands_.in;
    bool writable = operands_.may_overwrite_input;
    Dims room = current.box.extent;
    for (std::size_t index = 0; index < outcomes_.size(); ++index) {
      const Outcome& outcome = outcomes_[index];
      if (current.box != outcome.in) {
        current = current.part(outcome.in);
        room = outcome.in.extent;
      }
      Fragment next = current;
      if (can_finish_in_output(index) && !leaves_transposition(index, current)) {
        next = operands_.out;
      } else if (writable && outcome.line_local && contains(whole(room), whole(outcome.out.extent))) {
        next.box = outcome.out;
      } else {
        room = room_for(index);
        next = take_scratch(index, room);
      }
      if (!writable && overwrites_input(index, current, next)) {
        const Fragment spare =
            body_.allocate(current.box, packed_strides(current.box.extent, order_), current.at.type, current.device);
        body_.steps.emplace_back(copy_between(current, spare, current.box));
        current = spare;
      }
      body_.steps.push_back(step_for(index, current, next));
      current = next;
      writable = true;
    }
  }

 private:
  [[nodiscard]] Step step_for(std::size_t index, const Fragment& in, const Fragment& out) const {
    const Outcome& outcome = outcomes_[index];
    if (outcome.maps) return MappedSweep{sweep_for(index, in, out), outcome.maps->first, outcome.maps->second};
    if (outcome.stage->is_sweep()) return sweep_for(index, in, out);
    return elementwise_step(*outcome.stage, pass_.precision, in, out, outcome.operands);
  }

  /// cuFFT's real inverse transform does, when it is called on the arrays as they lie.
  [[nodiscard]] bool overwrites_input(std::size_t index, const Fragment& in, const Fragment& out) const {
    if (!device_.is_gpu() || outcomes_[index].stage->transform != Transform::real_inverse) return false;
    const Step step = sweep_for(index, in, out);
    return choose_gpu_method({&step, 1}, device_.shared_memory).direct.has_value();
  }

  [[nodiscard]] bool can_finish_in_output(std::size_t index) const {
    for (std::size_t later = index + 1; later < outcomes_.size(); ++later) {
      const auto reads_output = [](const SideUse& use) { return use.access == SideUse::Access::read_output; };
      if (!outcomes_[later].line_local || outcomes_[later].out != outcomes_[index].out ||
          std::ranges::any_of(outcomes_[later].stage->sides, reads_output))
        return false;
    }
    return true;
  }

  /// Whether the output lies in another order than `in`, which a later sweep is better placed to change. A core needs
  /// rows on one side for that.
  [[nodiscard]] bool leaves_transposition(std::size_t index, const Fragment& in) const {
    const auto fastest = [](const Fragment& one) { return memory_order(one.box.extent, one.strides).back(); };
    if (device_.is_gpu() || fastest(in) == fastest(operands_.out)) return false;
    const auto has_rows = [&](const Outcome& outcome) {
      return outcome.stage->is_sweep() &&
             (outcome.stage->axis == fastest(in) || outcome.stage->axis == fastest(operands_.out));
    };
    return !has_rows(outcomes_[index]) && std::ranges::any_of(std::span(outcomes_).subspan(index), has_rows);
  }

  /// Enough for the stages that follow to work in place, as far as they can.
  [[nodiscard]] Dims room_for(std::size_t index) const {
    Dims room = outcomes_[index].out.extent;
    for (++index; index + 1 < outcomes_.size() && outcomes_[index].line_local; ++index) {
      const Dims& extent = outcomes_[index].out.extent;
      for (int axis = 0; axis < room.size(); ++axis) room[axis] = std::max(room[axis], extent[axis]);
    }
    return room;
  }

  /// Only the latest intermediate is still needed, so the one before it gives up its place if that is large enough.
  Fragment take_scratch(std::size_t index, const Dims& room) {
    const Outcome& outcome = outcomes_[index];
    // cuFFT takes several axes in one call only if their strides nest.
    // A map runs in one loop, or as an epilogue, only if its arrays lie alike.
    const bool is_mapped = index + 1 < outcomes_.size() && outcomes_[index + 1].stage->axis == kNoAxis;
    const bool packs = device_.is_gpu() && (!pass_.stages.front().window || is_mapped);
    const Dims strides = packs ? packed_strides(room, order_) : padded_strides(room, order_, outcome.type);
    Area area = std::exchange(older_, latest_);
    if (const Index bytes = span_bytes(room, strides, outcome.type); area.bytes < bytes) {
      area = {body_.allocate(whole(room), strides, outcome.type, operands_.in.device).at.offset, bytes};
    }
    latest_ = area;
    return {outcome.out, operands_.in.device, {kScratch, area.offset, outcome.type}, strides};
  }

  [[nodiscard]] Sweep sweep_for(std::size_t index, const Fragment& in, const Fragment& out) const {
    const Stage& stage = *outcomes_[index].stage;
    const Frames& frames = outcomes_[index].frames;
    const int axis = stage.axis;
    Sweep sweep;
    sweep.transform = stage.transform;
    sweep.precision = pass_.precision;
    sweep.length = stage.length;
    sweep.fold = stage.fold;
    sweep.unfold = stage.unfold;
    sweep.filters_loads = stage.filters_loads;
    sweep.check_finite = stage.check_finite;
    sweep.is_mapped = outcomes_[index].maps.has_value();
    sweep.conjugate_loads_from = stage.conjugate_loads_from;
    sweep.conjugate_stores_from = stage.conjugate_stores_from;
    sweep.scale = stage.scale;
    sweep.twiddle = stage.twiddle;
    sweep.in = in.at;
    sweep.out = out.at;
    const Fragment* filter = has_filter(sweep) ? outcomes_[index].operands.data() : nullptr;
    if (filter != nullptr) {
      sweep.filter = filter->at;
      sweep.filter_stride = filter->box.extent[axis] == 1 ? 0 : filter->strides[axis];
    }

    const Index held = in.box.extent[axis];
    BatchAxis tiles{frames.tiles, {.read = stage.length, .write = stage.length}};
    sweep.load = {in.strides[axis], held, 0, held, held, Boundary::zero};
    sweep.store = {out.strides[axis], 0, out.box.extent[axis]};
    if (stage.window && stage.opens()) {
      sweep.load = {in.strides[axis], stage.window->inputs, frames.first, held, frames.end, stage.window->boundary};
      sweep.origin.read = frames.read;
      tiles.step.read = frames.hop;
    }
    if (stage.closes()) {
      sweep.store.skip = frames.skip;
      sweep.origin.write = -frames.skip;
      tiles.step.write = frames.hop;
    }
    if (stage.twiddle.exponent != Twiddle::Exponent::none) {
      sweep.origin.column = out.box.start[stage.twiddle_axis] + stage.twiddle_shift;
      if (stage.twiddle_axis == axis) tiles.step.column = frames.hop;
    }
    add_batch(stage, in, out, filter, tiles, sweep);
    return sweep;
  }

  /// Lists the loops from the fastest. Lines that share a halo or a line of the filter come close together, so that
  /// the cache serves them.
  void add_batch(const Stage& stage, const Fragment& in, const Fragment& out, const Fragment* filter,
                 const BatchAxis& tiles, Sweep& sweep) const {
    const auto add = [&](const BatchAxis& loop) {
      if (loop.extent > 1) sweep.batch[sweep.batch_rank++] = loop;
    };
    for (int axis = 0; axis < order_.size(); ++axis) {
      if (axis == stage.axis) continue;
      BatchAxis loop{out.box.extent[axis],
                     {.in = in.box.extent[axis] > 1 ? in.strides[axis] : 0, .out = out.strides[axis]}};
      if (stage.twiddle.exponent != Twiddle::Exponent::none && stage.twiddle_axis == axis) loop.step.column = 1;
      if (filter != nullptr && filter->box.extent[axis] > 1) {
        const Index bins = filter->box.extent[axis];
        add({loop.extent / bins, {.in = loop.step.in * bins, .out = loop.step.out * bins}});
        loop.extent = bins;
        loop.step.filter = filter->strides[axis];
      }
      add(loop);
    }
    const auto pace = [](const BatchAxis& loop) {
      return std::min(loop.step.in == 0 ? kNever : std::abs(loop.step.in), std::abs(loop.step.out));
    };
    const auto sort_from = [&](int first, auto key) {
      const std::span loops = std::span(sweep.batch).first(sweep.batch_rank).subspan(first);
      [[assume(loops.size() <= Sweep::kMaxBatchRank)]];  // Or GCC warns of std::sort's path for long ranges
      std::ranges::sort(loops, {}, key);
    };
    sort_from(0, pace);
    const bool has_columns = sweep.batch_rank > 0 && (loads_columns(sweep) || stores_columns(sweep));
    add(tiles);
    if (stage.filters_loads && device_.is_gpu() && has_columns && sweep.batch_rank < Sweep::kMaxBatchRank) {
      // A few columns at a time meet the whole bank, and are read from the memory once.
      auto& [columns, step] = sweep.batch[0];
      const Index all = std::exchange(columns, columns % 16 == 0 ? std::gcd(columns, 64) : columns);
      add({all / columns, {step.in * columns, step.out * columns, step.filter * columns}});
    }
    const auto urgency = [&](const BatchAxis& loop) {
      return std::tuple(loop.step.read == 0, loop.step.filter != 0, loop.step.in != 0, pace(loop));
    };
    sort_from(has_columns ? 1 : 0, urgency);
  }

  struct Area {
    Index offset = 0;
    Index bytes = 0;
  };

  const Pass& pass_;
  const TaskOperands& operands_;
  const Device& device_;
  TaskBody& body_;
  Dims order_;
  std::vector<Outcome> outcomes_;
  Area latest_;
  Area older_;
};

}  // namespace

Fragment TaskBody::allocate(const Box& box, const Dims& strides, DType type, int device) {
  const Fragment fragment{box, device, {kScratch, scratch_bytes, type}, strides};
  scratch_bytes += span_bytes(box.extent, strides, type);
  return fragment;
}

void lower(const Pass& pass, const TaskOperands& operands, const Device& device, TaskBody& body) {
  Lowering(pass, operands, device, body).run();
}

}  // namespace weft::plan
